target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %pair = bitcast <3 x i16> <i16 7, i16 8, i16 9> to <2 x i24>
  %second = extractelement <2 x i24> %pair, i32 1
  %word = zext i24 %second to i32
  store i32 %word, ptr %out
  ret void
}
