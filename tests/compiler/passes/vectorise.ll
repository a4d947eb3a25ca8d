; A uniform load stays scalar, neighbours share a vector, and a loaded offset is gathered.
; RUN: --passes choose_coordinates,lower_ids,choose_gang,split_regions,vectorise --assume 15 --global 64 --gang 8x1
; CHECK: load i32, ptr
; CHECK: load <8 x i32>
; CHECK: call <8 x i32> @llvm.masked.gather
; CHECK: store <8 x i32>
define void @k(ptr %in, ptr %out, i32 %x) {
  %bias = load i32, ptr %in
  %offset = mul i32 %x, 4
  %own = getelementptr i8, ptr %out, i32 %offset
  %place = load i32, ptr %own
  %far = getelementptr i8, ptr %in, i32 %place
  %value = load i32, ptr %far
  %sum = add i32 %value, %bias
  store i32 %sum, ptr %own
  ret void
}
