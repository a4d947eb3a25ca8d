PROVIDE(compile_kernel = abort);
PROVIDE(spirv_read = abort);
PROVIDE(is_builtin = strlen);
