; ptxas 12.9 would convert the number, were its low byte stored straight from the register that `cvt.rn` wrote.
; check: cvt.rn.f16.f32
; check: cvt.u8.u16
; check: st.param.b8
define <{ half, i8 }> @packed(float %x) {
  %rounded = fptrunc float %x to half
  %result = insertvalue <{ half, i8 }> zeroinitializer, half %rounded, 0
  ret <{ half, i8 }> %result
}
