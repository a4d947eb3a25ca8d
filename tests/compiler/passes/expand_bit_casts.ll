; RUN: --passes expand_bit_casts
; CHECK-NOT: bitcast
; CHECK: lshr i32 %x, 16
; CHECK-NOT: bitcast
define void @k(ptr %out, i32 %x) {
  %halves = bitcast i32 %x to <2 x i16>
  store <2 x i16> %halves, ptr %out
  ret void
}
