; RUN(FUSED): --passes settle_arithmetic --cpu avx2
; FUSED: call float @llvm.fma.f32(float %f, float %f, float 1.0
; FUSED: fmul float {{.*}}, 2.500000e-01
; RUN(PLAIN): --passes settle_arithmetic --cpu sse4.2
; PLAIN-NOT: {{fma|contract|arcp}}
; PLAIN: fadd float
define void @k(ptr %p) {
  %f = load float, ptr %p
  %product = fmul contract float %f, %f
  %sum = fadd contract float %product, 1.0
  %quarter = fdiv arcp float %sum, 4.0
  store float %quarter, ptr %p
  ret void
}
