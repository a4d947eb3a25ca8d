; RUN: --passes answer_literals
; CHECK: store i32 1,
; CHECK-NEXT: store i32 0,
declare i32 @__weft_is_literal(double)
define void @k(ptr %p) {
  %d = load double, ptr %p
  %yes = call i32 @__weft_is_literal(double 2.0)
  %no = call i32 @__weft_is_literal(double %d)
  store i32 %yes, ptr %p
  store i32 %no, ptr %p
  ret void
}
