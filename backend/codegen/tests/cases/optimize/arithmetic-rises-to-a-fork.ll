; The product moves up to be shared. The division may not be safe there, and stays.
; check: mul.lo.s32
; check: bra
; check: div.u32
; check: div.u32
define void @f(i1 %which, i32 %x, i32 %y, ptr %p, ptr %q) {
  br i1 %which, label %left, label %right
left:
  %a = mul i32 %x, %y
  %b = udiv i32 %a, %y
  store i32 %b, ptr %p
  ret void
right:
  %c = mul i32 %y, %x
  %d = udiv i32 %c, %y
  store i32 %d, ptr %q
  ret void
}
