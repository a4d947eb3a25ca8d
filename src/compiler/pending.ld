PROVIDE(compile_kernel = main);
