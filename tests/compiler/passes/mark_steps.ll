; RUN: --passes mark_steps,unroll_steps
; CHECK: store volatile i32 4,
; CHECK-NEXT: store volatile i32 2,
; CHECK-NEXT: store volatile i32 1,
; CHECK-NEXT: ret void
define void @k(ptr %out) {
entry:
  br label %step
step:
  %distance = phi i32 [4, %entry], [%half, %step]
  store volatile i32 %distance, ptr %out
  %half = sdiv i32 %distance, 2
  %more = icmp sgt i32 %half, 0
  br i1 %more, label %step, label %done
done:
  ret void
}
