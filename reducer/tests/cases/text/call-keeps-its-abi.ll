; A call and its callee lose an attribute of the ABI together, or not at all.
; keep: define void @callee(ptr byval(i64)
; keep: call void @callee(
; keep: i8
define void @callee(ptr byval(i64) %copy, i8 signext %narrow) {
  ret void
}

define void @caller(ptr %p) {
  call void @callee(ptr byval(i64) %p, i8 signext 1)
  ret void
}
