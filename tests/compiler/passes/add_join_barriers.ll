; RUN: --passes choose_coordinates,choose_gang,add_join_barriers --local 64 --gang 8x1
; CHECK: test4:
; CHECK-NEXT: icmp
; CHECK: test5:
; CHECK-NEXT: call void @weft.barrier
; CHECK: test6:
; CHECK-NEXT: ret void
declare void @weft.barrier()
define void @k(i64 %group0) {
  br label %test0
test0:
  %skips0 = icmp eq i64 %group0, 0
  br i1 %skips0, label %test1, label %wait0
wait0:
  call void @weft.barrier()
  br label %test1
test1:
  %skips1 = icmp eq i64 %group0, 1
  br i1 %skips1, label %test2, label %wait1
wait1:
  call void @weft.barrier()
  br label %test2
test2:
  %skips2 = icmp eq i64 %group0, 2
  br i1 %skips2, label %test3, label %wait2
wait2:
  call void @weft.barrier()
  br label %test3
test3:
  %skips3 = icmp eq i64 %group0, 3
  br i1 %skips3, label %test4, label %wait3
wait3:
  call void @weft.barrier()
  br label %test4
test4:
  %skips4 = icmp eq i64 %group0, 4
  br i1 %skips4, label %test5, label %wait4
wait4:
  call void @weft.barrier()
  br label %test5
test5:
  %skips5 = icmp eq i64 %group0, 5
  br i1 %skips5, label %test6, label %wait5
wait5:
  call void @weft.barrier()
  br label %test6
test6:
  ret void
}
