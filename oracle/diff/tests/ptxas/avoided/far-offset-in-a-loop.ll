; The index is the greatest `i32`, and a constant of more than 32 bits takes the address back. The operation is a loop.
define ptx_kernel void @k(ptr %words, i32 %index) {
  %wide = sext i32 %index to i64
  %far = getelementptr i32, ptr %words, i64 %wide
  %near = getelementptr i8, ptr %far, i64 -8589934564
  %old = atomicrmw nand ptr %near, i32 3 monotonic
  ret void
}
