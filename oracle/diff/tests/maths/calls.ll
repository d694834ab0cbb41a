; PTX has no exact instruction for these, so the back end calls a library.

define float @sine(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}

define double @power(double %x, double %y) {
  %r = call double @llvm.pow.f64(double %x, double %y)
  ret double %r
}
