; The second fields of 64 pairs start half-way.
; RUN: --passes split_local_fields,simplify --bytes 0=512
; CHECK: [[PLACE:%.*]] = mul i64 {{.*}}, 4
; CHECK: add i64 [[PLACE]], 256
define void @k(ptr %local_pairs, i32 %x) {
  %field = getelementptr {i32, i32}, ptr %local_pairs, i32 %x, i32 1
  store i32 1, ptr %field
  ret void
}
