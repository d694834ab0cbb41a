target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.lrint.i32.f32(float)

define i32 @f() {
  %1 = call i32 @llvm.lrint.i32.f32(float 0.000000e+00)
  ret i32 %1
}
