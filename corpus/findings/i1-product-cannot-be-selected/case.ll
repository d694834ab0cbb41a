target triple = "nvptx64-nvidia-cuda"

declare { i1, i1 } @llvm.umul.with.overflow.i1(i1, i1)

define { i1, i1 } @f(i1 %0, i1 %1) {
  %3 = call { i1, i1 } @llvm.umul.with.overflow.i1(i1 %0, i1 %1)
  ret { i1, i1 } %3
}
