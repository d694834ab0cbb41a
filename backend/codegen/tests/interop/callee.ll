; The functions of callee.cu. CUDA's float4 has the layout of <4 x float>, and uchar2 that of <2 x i8>.
%Mixed = type { i8, i32, i16, double }

define i32 @sum_small(i8 signext %a, i8 zeroext %b, i16 signext %c, i16 zeroext %d, i1 zeroext %e) {
  %wide.a = sext i8 %a to i32
  %wide.b = zext i8 %b to i32
  %wide.c = sext i16 %c to i32
  %wide.d = zext i16 %d to i32
  %wide.e = zext i1 %e to i32
  %ab = add i32 %wide.a, %wide.b
  %abc = add i32 %ab, %wide.c
  %abcd = add i32 %abc, %wide.d
  %sum = add i32 %abcd, %wide.e
  ret i32 %sum
}

define signext i8 @negate_byte(i32 %x) {
  %negated = sub i32 0, %x
  %byte = trunc i32 %negated to i8
  ret i8 %byte
}

define %Mixed @bump(ptr byval(%Mixed) align 8 %m, i64 %step) {
  %count.at = getelementptr %Mixed, ptr %m, i32 0, i32 1
  %count = load i32, ptr %count.at
  %short.step = trunc i64 %step to i32
  %bumped = add i32 %count, %short.step
  store i32 %bumped, ptr %count.at
  %old = load %Mixed, ptr %m
  %weight = extractvalue %Mixed %old, 3
  %doubled = fmul double %weight, 2.0
  %new = insertvalue %Mixed %old, double %doubled, 3
  ret %Mixed %new
}

define <4 x float> @rotate(<4 x float> %v, <2 x i8> %add) {
  %rotated = shufflevector <4 x float> %v, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %padded = shufflevector <2 x i8> %add, <2 x i8> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 2>
  %floats = uitofp <4 x i8> %padded to <4 x float>
  %sum = fadd <4 x float> %rotated, %floats
  ret <4 x float> %sum
}
