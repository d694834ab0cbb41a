; check: .u8 truth = 1;
; check: .align 4 .u32 odd = 16777215;
; check: .u16 one = 15360;
; check: .b8 bits[1] = {13};
; check: .b8 padded[12] = {1, 0, 0, 0, 0, 0, 128, 63};
; check: .b8 empty[1];
; check: .common .global .align 4 .u32 tentative;
; check: .extern .shared .align 4 .b8 dynamic[];
; check: .u64 distance = 6;
@truth = global i1 true
@odd = global i24 -1
@one = addrspace(4) constant half 1.0
@bits = global <4 x i1> <i1 1, i1 0, i1 1, i1 1>
@padded = global {i8, float, i32} {i8 1, float 1.0, i32 0}, align 4
@empty = global {} zeroinitializer
@tentative = common global i32 0
@dynamic = external addrspace(3) global [0 x i32]
@distance = global i64 sub (i64 ptrtoint (ptr getelementptr (i16, ptr @padded, i32 3) to i64), i64 ptrtoint (ptr @padded to i64))

; check: .u64 lanes[2] = {generic(padded)+4, generic(odd)+8};
; check: .u64 wide[4] = {generic(odd)};
@lanes = global <2 x ptr> getelementptr (i32, <2 x ptr> <ptr @padded, ptr @odd>, <2 x i64> <i64 1, i64 2>)
@wide = global i256 ptrtoint (ptr @odd to i256)
