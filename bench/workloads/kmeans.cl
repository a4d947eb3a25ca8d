//! buffer points f32 4194304 random
//! buffer centres f32 512 random
//! buffer nearest u32 262144 zero
//! launch assign 262144 256 1 points centres nearest i32:262144 i32:32 i32:16
//! check nearest 0 0.001
kernel void assign(global const float *points, global const float *centres, global int *nearest, int n, int k,
                   int dims) {
    int p = get_global_id(0), best = 0;
    if (p >= n) return;
    float least = FLT_MAX;
    for (int c = 0; c < k; c++) {
        float sum = 0;
        for (int d = 0; d < dims; d++) {
            float gap = points[d * n + p] - centres[c * dims + d];
            sum += gap * gap;
        }
        if (sum < least) least = sum, best = c;
    }
    nearest[p] = best;
}
