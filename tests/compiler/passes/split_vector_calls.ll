; RUN: --passes split_vector_calls
; CHECK-COUNT-2: call float @__weft_rsqrt_estimate.2.element(float
; CHECK: [[ANY:%.*]] = or i1
; CHECK: store i1 [[ANY]],
; CHECK: [[ALL:%.*]] = and i1
; CHECK: [[NOT:%.*]] = xor i1 [[ALL]], true
; CHECK: store i1 [[NOT]],
; CHECK: [[BITS:%.*]] = and i32
; CHECK: store i32 [[BITS]],
declare <2 x float> @__weft_rsqrt_estimate.2(<2 x float>)
define void @k(ptr %p) {
  %x = load <2 x float>, ptr %p
  %y = call <2 x float> @__weft_rsqrt_estimate.2(<2 x float> %x)
  %less = fcmp olt <2 x float> %x, %y
  %bits = bitcast <2 x i1> %less to i2
  %any = icmp ne i2 %bits, 0
  store i1 %any, ptr %p
  %not_all = icmp ne i2 %bits, -1
  store i1 %not_all, ptr %p
  %n = load <2 x i32>, ptr %p
  %common = call i32 @llvm.vector.reduce.and.v2i32(<2 x i32> %n)
  store i32 %common, ptr %p
  ret void
}
