; The conversion is used before a branch and after it, with a division in between.
define ptx_kernel void @k(ptr %in, ptr %short.out, ptr %least.out, ptr %quotient.out, i32 %flag) {
entry:
  %bits = load i16, ptr %in
  %word = zext i16 %bits to i32
  %float = bitcast i32 %word to float
  %short = fptoui float %float to i16
  %quotient = fdiv float bitcast (i32 16562 to float), 0x3FDFE00000000000
  %rounded = fptrunc float %quotient to bfloat
  %is_set = icmp ne i32 %flag, 0
  br i1 %is_set, label %least, label %done
least:
  %smaller = call i16 @llvm.umin.i16(i16 %short, i16 9)
  %wide = sext i16 %smaller to i32
  store i32 %wide, ptr %least.out
  br label %done
done:
  store i16 %short, ptr %short.out
  store bfloat %rounded, ptr %quotient.out
  ret void
}
