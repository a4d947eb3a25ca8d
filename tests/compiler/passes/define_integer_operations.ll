; RUN: --passes define_integer_operations
; CHECK: [[SAFE:%.*]] = select i1 {{.*}}, i32 1, i32 %y
; CHECK: sdiv i32 %x, [[SAFE]]
; CHECK: udiv i32 %x, 7
define void @k(ptr %out, i32 %x, i32 %y) {
  %any = sdiv i32 %x, %y
  %constant = udiv i32 %x, 7
  %sum = add i32 %any, %constant
  store i32 %sum, ptr %out
  ret void
}
