; RUN: --passes merge_allocas
; CHECK: alloca [80 x i8]
; CHECK-NOT: alloca
define void @k(i32 %x) {
  %a = alloca [10 x i32]
  %b = alloca [10 x i32]
  %first = icmp eq i32 %x, 0
  %row = select i1 %first, ptr %a, ptr %b
  store i32 1, ptr %row
  ret void
}
