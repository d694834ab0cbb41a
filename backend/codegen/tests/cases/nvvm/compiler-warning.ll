; check: warning: slow path
@text = private constant [10 x i8] c"slow path\00"

define void @f() {
  call void @llvm.nvvm.compiler.warn.p0(ptr @text)
  ret void
}
