constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// A 5x5 Gaussian blur. The sampler takes care of the edges.
kernel void blur(read_only image2d_t in, write_only image2d_t out) {
    const float weights[] = {1, 4, 6, 4, 1};
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int y = 0; y < 5; y++)
        for (int x = 0; x < 5; x++) sum += weights[x] * weights[y] * read_imagef(in, nearest, at + (int2)(x, y) - 2);
    write_imagef(out, at, sum / 256);
}
