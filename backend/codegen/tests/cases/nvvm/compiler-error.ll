@text = private constant [10 x i8] c"no device\00"

define void @f() {
  call void @llvm.nvvm.compiler.error.p0(ptr @text) ; error: no device
  ret void
}
