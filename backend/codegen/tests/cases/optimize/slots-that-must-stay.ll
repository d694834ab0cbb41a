; One slot is indexed by a variable and one is volatile. Both are still known to be local.
; check: st.local
; check: ld.local
; not: cvta.local
; launch: arg = [
; launch:   { type = "u32", value = 1 },
; launch:   { type = "u32", zeros = 1, expect = [25] },
; launch: ]
define ptx_kernel void @k(i32 %index, ptr %out) {
  %table = alloca [2 x i32]
  %watched = alloca i32
  store [2 x i32] [i32 10, i32 20], ptr %table
  store volatile i32 5, ptr %watched
  %at = getelementptr i32, ptr %table, i32 %index
  %picked = load i32, ptr %at
  %seen = load volatile i32, ptr %watched
  %sum = add i32 %picked, %seen
  store i32 %sum, ptr %out
  ret void
}
