target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %0, i64 %1, ptr %2) {
  %4 = and i64 %0, 63
  %5 = shl i64 %1, %4
  %6 = sub i64 0, %0
  %7 = and i64 %6, 63
  %8 = lshr i64 %1, %7
  %9 = or i64 %5, %8
  store i64 %9, ptr %2, align 8
  ret void
}
