target triple = "nvptx64-nvidia-cuda"

declare { <2 x half>, <2 x i32> } @llvm.frexp.v2f16.v2i32(<2 x half>)

define { <2 x half>, <2 x i32> } @f(<2 x half> %0) {
  %2 = call { <2 x half>, <2 x i32> } @llvm.frexp.v2f16.v2i32(<2 x half> %0)
  ret { <2 x half>, <2 x i32> } %2
}
