; RUN: --passes choose_coordinates,lower_ids,privatise_atomics,choose_gang,split_regions,vectorise --assume 15 --bytes 0=64 --gang 4x1
; CHECK-NOT: atomicrmw {{.*}}i32 1
; CHECK: atomicrmw add ptr {{.*}}, i32 %
; RUN(UNSIZED): --passes choose_coordinates,lower_ids,privatise_atomics,choose_gang,split_regions,vectorise --assume 15 --gang 4x1
; UNSIZED: atomicrmw add ptr {{.*}}, i32 1
define void @k(ptr noalias %counts, i32 %x) {
  %offset = mul i32 %x, 4
  %bin = getelementptr i8, ptr %counts, i32 %offset
  %old = atomicrmw add ptr %bin, i32 1 monotonic
  ret void
}
