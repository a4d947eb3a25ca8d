; RUN: --passes remove_hints
; CHECK: icmp
; CHECK-NEXT: ret void
define void @k(i32 %x) {
  %small = icmp ult i32 %x, 9
  call void @llvm.assume(i1 %small)
  ret void
}
