; The kernel of caller.cu.
%Mixed = type { i8, i32, i16, double }

declare i32 @sum_small(i8 signext, i8 zeroext, i16 signext, i16 zeroext, i1 zeroext)
declare signext i8 @negate_byte(i32)
declare %Mixed @bump(ptr byval(%Mixed) align 8, i64)
declare <4 x float> @rotate(<4 x float>, <2 x i8>)

define ptx_kernel void @calls(ptr %out) {
  %argument = alloca %Mixed
  %sum = call i32 @sum_small(i8 signext -3, i8 zeroext 200, i16 signext -1000, i16 zeroext 60000, i1 zeroext true)
  %byte = call signext i8 @negate_byte(i32 5)
  %wide.byte = sext i8 %byte to i32
  store %Mixed { i8 -7, i32 40, i16 50000, double 1.5 }, ptr %argument
  %m = call %Mixed @bump(ptr byval(%Mixed) align 8 %argument, i64 2)
  %tag = extractvalue %Mixed %m, 0
  %count = extractvalue %Mixed %m, 1
  %low = extractvalue %Mixed %m, 2
  %weight = extractvalue %Mixed %m, 3
  %wide.tag = sext i8 %tag to i32
  %wide.low = zext i16 %low to i32
  %whole.weight = fptosi double %weight to i32
  %r0 = insertvalue [6 x i32] poison, i32 %sum, 0
  %r1 = insertvalue [6 x i32] %r0, i32 %wide.byte, 1
  %r2 = insertvalue [6 x i32] %r1, i32 %wide.tag, 2
  %r3 = insertvalue [6 x i32] %r2, i32 %count, 3
  %r4 = insertvalue [6 x i32] %r3, i32 %wide.low, 4
  %r5 = insertvalue [6 x i32] %r4, i32 %whole.weight, 5
  store [6 x i32] %r5, ptr %out
  %v = call <4 x float> @rotate(<4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>, <2 x i8> <i8 10, i8 200>)
  %whole.v = fptosi <4 x float> %v to <4 x i32>
  %tail = getelementptr i32, ptr %out, i32 6
  store <4 x i32> %whole.v, ptr %tail, align 4
  ret void
}
