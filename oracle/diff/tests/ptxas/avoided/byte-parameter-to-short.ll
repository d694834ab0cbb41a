; A negative byte comes in as a parameter, in a structure and as a result. It is extended to 16 bits and shifted right.
define void @shift(i8 %byte, ptr byval({ i8, i8 }) %pair, ptr %out) noinline {
  %short = sext i8 %byte to i16
  %sign = lshr i16 %short, 15
  store i16 %sign, ptr %out
  %member = load i8, ptr %pair
  %member.short = sext i8 %member to i16
  %member.sign = lshr i16 %member.short, 9
  %second = getelementptr i16, ptr %out, i32 1
  store i16 %member.sign, ptr %second
  ret void
}

define i8 @next(i8 %byte) noinline {
  %next = add i8 %byte, 1
  ret i8 %next
}

define ptx_kernel void @k(ptr %in, ptr %out) {
  %byte = load i8, ptr %in
  call void @shift(i8 %byte, ptr byval({ i8, i8 }) %in, ptr %out)
  %result = call i8 @next(i8 %byte)
  %short = sext i8 %result to i16
  %sign = lshr i16 %short, 12
  %third = getelementptr i16, ptr %out, i32 2
  store i16 %sign, ptr %third
  ret void
}
