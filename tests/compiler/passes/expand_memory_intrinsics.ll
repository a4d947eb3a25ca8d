; Pieces are no wider than the alignment, and a long copy of global memory stays a call.
; RUN: --passes expand_memory_intrinsics
; CHECK-COUNT-2: load i16
; CHECK-COUNT-2: store i16
; CHECK: call void @llvm.memcpy{{.*}}i64 4096
define void @k(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 2 %to, ptr align 4 %from, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 4096, i1 false)
  ret void
}
