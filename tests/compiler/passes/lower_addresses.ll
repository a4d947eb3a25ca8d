; RUN(SMALL): --passes place_variables,lower_addresses,tidy --assume 1
; SMALL: [[OFFSET:%.*]] = mul i32 %x, 4
; SMALL: [[BASE:%.*]] = getelementptr i8, ptr %out, i32 [[OFFSET]]
; SMALL: getelementptr i8, ptr [[BASE]], i64 12
; RUN(LARGE): --passes place_variables,lower_addresses,tidy
; LARGE: add i32 %x, 3
; LARGE: getelementptr i8, ptr %out, i64
define void @k(ptr %out, i32 %x) {
  %later = add i32 %x, 3
  %index = zext i32 %later to i64
  %element = getelementptr i32, ptr %out, i64 %index
  store i32 1, ptr %element
  ret void
}
