; The buffers end after three elements, so a fourth lane would fault.
; launch: arg = [
; launch:   { type = "u32", buffer = [1, 2, 3] },
; launch:   { type = "u32", zeros = 3, expect = [1, 9, 3] },
; launch:   { type = "u32", zeros = 3, expect = [1, 3, 0] },
; launch:   { type = "u8", value = 5 },
; launch: ]
define ptx_kernel void @k(ptr %in, ptr %out, ptr %packed, i8 %bits) {
  %low = trunc i8 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %in, <4 x i1> %mask, <4 x i32> splat (i32 9))
  %targets = getelementptr i32, ptr %out, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %targets, i32 4, <4 x i1> <i1 1, i1 1, i1 1, i1 0>)
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %v, ptr %packed, <4 x i1> %mask)
  ret void
}
