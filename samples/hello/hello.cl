kernel void add(global const float *a, global const float *b, global float *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
    if (i == 0) printf("Hello from the first of %d work-items\n", (int)get_global_size(0));
}
