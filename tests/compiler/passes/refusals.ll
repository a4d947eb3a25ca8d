; RUN(UNKNOWN): --passes nothing_of_the_kind
; UNKNOWN: error: kernel 'k': there is no pass named 'nothing_of_the_kind'
; RUN(LENGTH): --passes place_variables,lower_addresses
; LENGTH: error: kernel 'k': an array has a variable length
define void @k(i32 %x) {
  %array = alloca i32, i32 %x
  ret void
}
