; check: min.s32
; check: max.u32
; check: selp
; launch: arg = [
; launch:   { type = "i32", zeros = 3, expect = [-2, -2, 7] },
; launch:   { type = "i32", value = -2 },
; launch:   { type = "i32", value = 5 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %least = select i1 %less, i32 %a, i32 %b
  store i32 %least, ptr %p
  %below = icmp ule i32 %a, %b
  %most = select i1 %below, i32 %b, i32 %a
  %p.1 = getelementptr i32, ptr %p, i32 1
  store i32 %most, ptr %p.1
  %other = select i1 %less, i32 7, i32 %b
  %p.2 = getelementptr i32, ptr %p, i32 2
  store i32 %other, ptr %p.2
  ret void
}
