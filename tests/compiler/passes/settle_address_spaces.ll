; RUN: --passes settle_address_spaces
; CHECK: %unknown = call i32 @__weft_address_space
; CHECK: add i32 3, %unknown
declare i32 @__weft_address_space(i64)
define void @k(ptr %p) {
  %shared = load ptr addrspace(3), ptr %p
  %generic = addrspacecast ptr addrspace(3) %shared to ptr addrspace(4)
  %typed = ptrtoint ptr addrspace(4) %generic to i64
  %loaded = load i64, ptr %p
  %known = call i32 @__weft_address_space(i64 %typed)
  %unknown = call i32 @__weft_address_space(i64 %loaded)
  %sum = add i32 %known, %unknown
  store i32 %sum, ptr %p
  ret void
}
