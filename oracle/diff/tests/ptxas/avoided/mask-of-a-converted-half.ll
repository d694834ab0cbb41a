; Floats are converted to half precision and masked, and the results are stored as pairs.
define ptx_kernel void @k(ptr %in, ptr %out) {
  %floats = load <2 x float>, ptr %in
  %first = extractelement <2 x float> %floats, i32 0
  %second = extractelement <2 x float> %floats, i32 1
  %first.half = fptrunc float %first to half
  %second.half = fptrunc float %second to bfloat
  %first.bits = bitcast half %first.half to i16
  %second.bits = bitcast bfloat %second.half to i16
  %size = and i16 %first.bits, 32767
  %low = insertelement <2 x i16> poison, i16 %size, i32 0
  %pair = insertelement <2 x i16> %low, i16 %second.bits, i32 1
  store <2 x i16> %pair, ptr %out
  %byte = trunc i16 %second.bits to i8
  %short = zext i8 %byte to i16
  %other = insertelement <2 x i16> %pair, i16 %short, i32 0
  %next = getelementptr i32, ptr %out, i32 2
  store <2 x i16> %other, ptr %next
  ret void
}
