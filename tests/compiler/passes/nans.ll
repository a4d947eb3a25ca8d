; A sum is made canonical where it is stored, and a copy keeps its bits.
; RUN: --passes mark_nans,lower_nans
; CHECK: %product = fmul
; CHECK-NEXT: %sum = fadd float %product
; CHECK-NEXT: fcmp uno float %sum
; CHECK: store float %f, ptr %copy
define void @k(ptr %p, ptr %copy) {
  %f = load float, ptr %p
  %product = fmul float %f, %f
  %sum = fadd float %product, %f
  store float %sum, ptr %p
  store float %f, ptr %copy
  ret void
}
