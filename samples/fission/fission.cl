kernel void scramble(global uint *out, int rounds) {
    uint x = get_global_id(0);
    for (int i = 0; i < rounds; i++) x = (x ^ x >> 15) * 0x2c1b3c6du + 1;
    out[get_global_id(0)] = x;
}
