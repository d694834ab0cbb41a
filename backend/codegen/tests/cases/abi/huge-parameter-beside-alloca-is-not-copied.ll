; A copy would take millions of instructions.
; not: ld.param.b8
define i8 @pick(ptr byval([1048577 x i8]) %bytes, i32 %index) {
  %block = alloca i8, i32 %index
  %place = getelementptr i8, ptr %bytes, i32 %index
  %byte = load i8, ptr %place
  store volatile i8 %byte, ptr %block
  ret i8 %byte
}
