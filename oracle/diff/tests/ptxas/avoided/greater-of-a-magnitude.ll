; The magnitude goes on to another `max`.
define ptx_kernel void @k(ptr %words) {
  %pair = load <2 x i32>, ptr %words
  %first = extractelement <2 x i32> %pair, i32 0
  %second = extractelement <2 x i32> %pair, i32 1
  %magnitude = call i32 @llvm.abs.i32(i32 %first, i1 false)
  %greater = call i32 @llvm.smax.i32(i32 %second, i32 %magnitude)
  store i32 %greater, ptr %words
  ret void
}
