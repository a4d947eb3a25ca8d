; RUN: --passes find_waiting
; CHECK: a loop waits on this read
; CHECK: define void @weft.item({{.*}}, ptr %flag)
; CHECK: fence
; CHECK-NEXT: load volatile
; CHECK-NEXT: fence
define void @k(ptr noalias %flag) {
entry:
  br label %poll
poll:
  %seen = load volatile i32, ptr %flag
  %unset = icmp eq i32 %seen, 0
  br i1 %unset, label %poll, label %done
done:
  ret void
}
