target triple = "nvptx64-nvidia-cuda"

declare { <2 x float>, <2 x i32> } @llvm.frexp.v2f32.v2i32(<2 x float>)

define { <2 x float>, <2 x i32> } @f(<2 x float> %0, <2 x float> %1) {
  %3 = shufflevector <2 x float> %0, <2 x float> %1, <2 x i32> zeroinitializer
  %4 = call { <2 x float>, <2 x i32> } @llvm.frexp.v2f32.v2i32(<2 x float> %3)
  ret { <2 x float>, <2 x i32> } %4
}
