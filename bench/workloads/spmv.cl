// Compressed sparse rows, one row for each work-item.
//! buffer starts u32 131073 ramp:24
//! buffer columns u32 3145728 below:131072
//! buffer values f32 3145728 random
//! buffer x f32 131072 random
//! buffer y f32 131072 zero
//! launch spmv 131072 128 1 starts columns values x y
//! check y 1e-5
kernel void spmv(global const int *starts, global const int *columns, global const float *values, global const float *x,
                 global float *y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
    y[row] = sum;
}
