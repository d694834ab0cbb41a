; launch: arg = [
; launch:   { type = "u8", buffer = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40], expect = [2, 200, 200, 200, 200, 200, 200, 200, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 38, 34, 35, 38, 39, 40] },
; launch:   { type = "u32", value = 7 },
; launch:   { type = "u32", value = 0 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %seven, i32 %none) {
  %p.1 = getelementptr i8, ptr %p, i32 1
  %p.2 = getelementptr i8, ptr %p, i32 2
  %p.3 = getelementptr i8, ptr %p, i32 3
  %length = mul i32 %seven, 5
  call void @llvm.memmove.p0.p0.i32(ptr %p.2, ptr %p, i32 %length, i1 false)
  call void @llvm.memmove.p0.p0.i32(ptr %p, ptr %p.3, i32 35, i1 false)
  call void @llvm.memset.p0.i32(ptr %p.1, i8 200, i32 %seven, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr align 16 %p, ptr %p.3, i32 %none, i1 false)
  ret void
}
