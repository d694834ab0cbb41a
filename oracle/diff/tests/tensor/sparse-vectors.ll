; Needs LLVM 24.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %bytes, ptr %halves, ptr %spread, ptr %wide) {
  ; The greatest, as unsigned and as signed numbers
  %r0 = call {i32, <4 x i8>} @llvm.nvvm.spcompress.i32.v4i8.v8i8(<8 x i8> <i8 5, i8 -100, i8 9, i8 1, i8 -3, i8 2, i8 -128, i8 127>, i32 0, i32 2, i32 4)  ; with `i32 24, i32 2` for `i32 0, i32 2`: descriptor
  store {i32, <4 x i8>} %r0, ptr %bytes
  %r1 = call {i32, <4 x i8>} @llvm.nvvm.spcompress.i32.v4i8.v8i8(<8 x i8> <i8 5, i8 -100, i8 9, i8 1, i8 -3, i8 2, i8 -128, i8 127>, i32 4, i32 2, i32 4)
  %p1 = getelementptr {i32, <4 x i8>}, ptr %bytes, i32 1
  store {i32, <4 x i8>} %r1, ptr %p1
  ; The least magnitudes, with wide indices
  %r2 = call {i32, <4 x i8>} @llvm.nvvm.spcompress.i32.v4i8.v8i8(<8 x i8> <i8 5, i8 -100, i8 9, i8 1, i8 -3, i8 2, i8 -128, i8 127>, i32 7, i32 4, i32 4)
  %p2 = getelementptr {i32, <4 x i8>}, ptr %bytes, i32 2
  store {i32, <4 x i8>} %r2, ptr %p2
  ; The least `e4m3`: -0.0 is less than 0.0, and a NaN always stays.
  %r3 = call {i32, <4 x i8>} @llvm.nvvm.spcompress.i32.v4i8.v8i8(<8 x i8> <i8 0, i8 u0xb8, i8 u0x38, i8 u0x80, i8 u0x7f, i8 u0x40, i8 u0x38, i8 u0x48>, i32 14, i32 2, i32 4)
  %p3 = getelementptr {i32, <4 x i8>}, ptr %bytes, i32 3
  store {i32, <4 x i8>} %r3, ptr %p3
  ; The greatest magnitudes of the halves 1, -4, 2 and 3, and of 8, 7, 6 and 5
  %r4 = call {i32, <4 x i16>} @llvm.nvvm.spcompress.i32.v4i16.v8i16(<8 x i16> <i16 u0x3c00, i16 u0xc400, i16 u0x4000, i16 u0x4200, i16 u0x4800, i16 u0x4700, i16 u0x4600, i16 u0x4500>, i32 1, i32 2, i32 4)  ; with `i32 9` for `i32 1`: descriptor
  store {i32, <4 x i16>} %r4, ptr %halves
  ; Indices 0 and 3, and then 2 and 1
  %r5 = call <8 x i8> @llvm.nvvm.spdecompress.v8i8.i32.v4i8(i32 u0x6c, <4 x i8> <i8 1, i8 2, i8 3, i8 4>, i32 2, i32 4)
  store <8 x i8> %r5, ptr %spread
  ; One of each two
  %r6 = call <8 x i8> @llvm.nvvm.spdecompress.v8i8.i32.v4i8(i32 u0x1001, <4 x i8> <i8 1, i8 2, i8 3, i8 4>, i32 4, i32 2)
  %p6 = getelementptr <8 x i8>, ptr %spread, i32 1
  store <8 x i8> %r6, ptr %p6
  ; Of two with the same index, the later stays.
  %r7 = call <8 x i8> @llvm.nvvm.spdecompress.v8i8.i32.v4i8(i32 u0x5075, <4 x i8> <i8 1, i8 2, i8 3, i8 4>, i32 4, i32 8)
  %p7 = getelementptr <8 x i8>, ptr %spread, i32 2
  store <8 x i8> %r7, ptr %p7
  %r8 = call <16 x i16> @llvm.nvvm.spdecompress.v16i16.i32.v2i16(i32 u0x3e, <2 x i16> <i16 1000, i16 2000>, i32 4, i32 16)
  store <16 x i16> %r8, ptr %wide
  ret void
}
