; check: sin.approx.f32
; check: __nv_sinf, (
; check: __nv_pow, (
define double @f(float %x) {
  %rough = call afn float @llvm.sin.f32(float %x)
  %exact = call float @llvm.sin.f32(float %rough)
  %wide = fpext float %exact to double
  %power = call double @llvm.pow.f64(double %wide, double %wide)
  ret double %power
}
