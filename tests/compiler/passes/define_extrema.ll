; RUN: --passes define_extrema
; CHECK-NOT: call {{.*}}minnum
; CHECK: fcmp olt float %f, 0.0
; CHECK-NEXT: select
define void @k(ptr %p) {
  %f = load float, ptr %p
  %least = call float @llvm.minnum.f32(float 0.0, float %f)
  store float %least, ptr %p
  ret void
}
