; flags: -mcpu=sm_10
define double @f(double %a) {
  %r = fadd double %a, %a ; error: needs sm_13
  ret double %r
}
