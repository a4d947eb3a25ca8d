; Independent work-items have global coordinates.
; RUN: --passes choose_coordinates,lower_ids --assume 15 --local 8
; CHECK-NOT: call
; CHECK: urem i32 %{{.*}}, 8
declare i64 @__weft_local_id(i32)
define void @k(ptr %out) {
  %id = call i64 @__weft_local_id(i32 0)
  store i64 %id, ptr %out
  ret void
}
