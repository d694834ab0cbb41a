; flags: -mcpu=sm_13
define float @f(float %a, float %b) {
  %r = fdiv float %a, %b ; error: (see -nvptx-prec-divf32) needs sm_20
  ret float %r
}
