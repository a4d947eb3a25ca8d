; A loaded value is saved across the barrier, and a cheap one is computed again.
; RUN: --passes choose_coordinates,lower_ids,choose_gang,split_regions --local 64 --gang 16x1
; CHECK: define void @weft.region(
; CHECK: call void @weft.save.0(i32 0, i32
; CHECK: call void @weft.continue(i32 1)
; CHECK: define void @weft.region.
; CHECK-DAG: call i32 @weft.restore.0
; CHECK-DAG: mul i32
; RUN(WHOLE): --passes choose_coordinates,lower_ids,choose_gang,split_regions --local 16 --gang 16x1
; WHOLE: define void @weft.item
; WHOLE-NOT: define
declare void @weft.barrier(ptr)
define void @k(ptr %p, i32 %x) {
  %loaded = load i32, ptr %p
  %cheap = mul i32 %x, 3
  call void @weft.barrier(ptr %p)
  %sum = add i32 %loaded, %cheap
  store i32 %sum, ptr %p
  ret void
}
