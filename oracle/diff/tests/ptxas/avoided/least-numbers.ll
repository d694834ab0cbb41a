; The magnitude and the negation of the least number are that number, whatever is done with them next.
define ptx_kernel void @k(ptr %out, i32 %word, i16 %short, i16 %other) {
  %magnitude = call i32 @llvm.abs.i32(i32 %word, i1 false)
  %float = uitofp i32 %magnitude to float
  store float %float, ptr %out

  %short.magnitude = call i16 @llvm.abs.i16(i16 %short, i1 false)
  %extended = sext i16 %short.magnitude to i32
  %second = getelementptr i32, ptr %out, i32 1
  store i32 %extended, ptr %second

  %negated = sub i16 0, %other
  %wide = sext i16 %negated to i32
  %third = getelementptr i32, ptr %out, i32 2
  store i32 %wide, ptr %third
  ret void
}
