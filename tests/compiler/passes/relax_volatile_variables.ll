; RUN: --passes relax_volatile_variables,simplify
; CHECK: store volatile i32 %x
; CHECK-NOT: load
; CHECK: store i32 %x, ptr %out
define void @k(ptr %out, i32 %x) {
  %variable = alloca i32
  store volatile i32 %x, ptr %variable
  %value = load volatile i32, ptr %variable
  store i32 %value, ptr %out
  ret void
}
