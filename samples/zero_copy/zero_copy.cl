kernel void triple(global int *values) { values[get_global_id(0)] *= 3; }
