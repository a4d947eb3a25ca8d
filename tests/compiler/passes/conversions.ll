; RUN(GUARDED): --passes guard_conversions
; GUARDED: fptosi float %f to i32
; GUARDED: call i32 @weft.to_int
; GUARDED: select
; RUN(COMMITTED): --passes guard_conversions,commit_conversions,drop_guards
; COMMITTED-NOT: fptosi
; COMMITTED: call i32 @weft.to_int
; COMMITTED-NOT: select
define void @k(ptr %p) {
  %f = load float, ptr %p
  %i = fptosi float %f to i32
  store i32 %i, ptr %p
  ret void
}
