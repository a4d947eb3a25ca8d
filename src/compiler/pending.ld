PROVIDE(compile_kernel = main);
PROVIDE(spirv_read = main);
