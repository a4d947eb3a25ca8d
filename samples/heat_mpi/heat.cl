// One step of the heat equation on a slab of rows. A border of one cell surrounds the slab, and is only read.
kernel void advance(global const float *now, global float *next) {
    size_t pitch = get_global_size(0) + 2, i = (get_global_id(1) + 1) * pitch + get_global_id(0) + 1;
    next[i] = (4 * now[i] + now[i - 1] + now[i + 1] + now[i - pitch] + now[i + pitch]) * 0.125f;
}
