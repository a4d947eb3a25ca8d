; RUN: --passes return_from_unreachable,normalise
; CHECK: define
; CHECK-NOT: {{switch|unreachable}}
; CHECK: ret void
; CHECK-NOT: ret void
define void @k(ptr %out, i32 %x) {
  switch i32 %x, label %never [i32 1, label %one  i32 7, label %seven]
one:
  store i32 1, ptr %out
  ret void
seven:
  ret void
never:
  unreachable
}
