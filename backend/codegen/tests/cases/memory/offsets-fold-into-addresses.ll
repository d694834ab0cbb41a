; check: ld.shared.s8
; check: [tile+9]
; check: +-4]
; not: cvt.s32
@tile = internal addrspace(3) global [16 x i8] undef

define void @f(ptr addrspace(1) %p) {
  %byte = load i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 9)
  %wide = sext i8 %byte to i32
  %before = getelementptr i32, ptr addrspace(1) %p, i32 -1
  store i32 %wide, ptr addrspace(1) %before
  ret void
}
