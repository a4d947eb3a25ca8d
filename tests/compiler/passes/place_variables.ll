; A variable that a subroutine only stores to is interleaved, and is passed as an offset. One whose address is stored is not.
; RUN: --passes place_variables,lower_addresses,simplify,tidy
; CHECK: define internal void @fill
; CHECK: ptrtoint ptr %target to i32
; CHECK: getelementptr i8, ptr %4
; CHECK: define void @weft.item
; CHECK: mul i32 %{{.*}}, 48
; CHECK: call void @fill({{.*}}, ptr inttoptr (i64 4294967300 to ptr))
define internal void @fill(ptr, ptr, ptr, ptr, ptr, i64, i64, i64, i32, i32, i32, i32, i32, ptr %target) "weft.subroutine" {
  store i32 1, ptr %target
  ret void
}
define void @k(ptr %out) {
  %passed = alloca [4 x i32]
  %escaping = alloca [12 x i32]
  %second = getelementptr i32, ptr %passed, i64 1
  call void @fill(ptr poison, ptr poison, ptr poison, ptr poison, ptr poison, i64 0, i64 0, i64 0, i32 0, i32 0, i32 0,
                  i32 0, i32 0, ptr %second)
  store ptr %escaping, ptr %out
  ret void
}
