; RUN(PINNED): --passes pin_chosen_loads,combine
; PINNED: phi i32
; PINNED-NOT: load
; RUN(REMOVED): --passes pin_chosen_loads,remove_pins
; REMOVED: load
; REMOVED-NOT: call void
define void @k(ptr %a, ptr %b, i32 %x) {
  %first = icmp eq i32 %x, 0
  br i1 %first, label %left, label %right
left:
  %from_a = load i32, ptr %a
  br label %join
right:
  %from_b = load i32, ptr %b
  br label %join
join:
  %value = phi i32 [%from_a, %left], [%from_b, %right]
  store i32 %value, ptr %a
  ret void
}
