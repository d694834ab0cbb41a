; Only the third lane of a vector of odd integers goes wrong.
; plant: div.s => div.u
define ptx_kernel void @lanes(ptr %in, ptr %out, i1 %never) {
  %words = load <4 x i32>, ptr %in
  %narrow = trunc <4 x i32> %words to <4 x i24>
  %other = getelementptr <4 x i32>, ptr %in, i32 1
  %more = load <4 x i32>, ptr %other
  %by = trunc <4 x i32> %more to <4 x i24>
  br i1 %never, label %clear, label %divide
clear:
  store i32 0, ptr %out
  br label %divide
divide:
  %quotient = sdiv <4 x i24> %narrow, %by
  %wide = sext <4 x i24> %quotient to <4 x i32>
  store <4 x i32> %wide, ptr %out
  ret void
}
