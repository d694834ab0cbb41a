; Under `nneg`, the `zext` of the guarded index is the `sext` of the centre's.
; count: 1 mul.wide
; check: +-4]
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 0, 0], expect = [0, 2, 1] },
; launch:   { type = "i32", value = 2 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %x) {
  %here = getelementptr i32, ptr %p, i32 %x
  store i32 1, ptr %here
  %has.left = icmp sgt i32 %x, 0
  br i1 %has.left, label %left, label %end
left:
  %wide = zext nneg i32 %x to i64
  %again = getelementptr i32, ptr %p, i64 %wide
  %west = getelementptr i8, ptr %again, i64 -4
  store i32 2, ptr %west
  br label %end
end:
  ret void
}
