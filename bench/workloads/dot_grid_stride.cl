// The GPU idiom: each work-item strides over the whole array.
//! buffer a f64 8388608 random
//! buffer b f64 8388608 random
//! buffer sums f64 64 zero
//! launch dot_product 16384 256 1 a b sums local:2048 i32:8388608
//! check sums 1e-10
kernel void dot_product(global const double *a, global const double *b, global double *sums, local double *part,
                        int n) {
    int lid = get_local_id(0);
    double sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
    part[lid] = sum;
    for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s) part[lid] += part[lid + s];
    }
    if (lid == 0) sums[get_group_id(0)] = part[0];
}
