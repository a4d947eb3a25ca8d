; The word claims no more alignment than its first piece.
; RUN: --passes merge_narrow_accesses
; CHECK: load i32, ptr {{.*}}, align 2
; CHECK-NOT: load
define void @k(ptr %in, ptr %out, i32 %x) {
  %offset = mul i32 %x, 4
  %pixel = getelementptr i8, ptr %in, i32 %offset
  %second = getelementptr i8, ptr %pixel, i64 2
  %low = load i16, ptr %pixel, align 2
  %high = load i16, ptr %second, align 2
  %sum = add i16 %low, %high
  store i16 %sum, ptr %out
  ret void
}
