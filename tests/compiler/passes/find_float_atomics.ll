; RUN: --passes find_float_atomics,drop_retries
; CHECK: atomicrmw fadd ptr %p, float 2.0
; CHECK-NOT: cmpxchg
define void @k(ptr %p) {
entry:
  br label %retry
retry:
  %old = load i32, ptr %p
  %real = bitcast i32 %old to float
  %sum = fadd float %real, 2.0
  %new = bitcast float %sum to i32
  %outcome = cmpxchg ptr %p, i32 %old, i32 %new monotonic monotonic
  %worked = extractvalue {i32, i1} %outcome, 1
  br i1 %worked, label %done, label %retry
done:
  ret void
}
