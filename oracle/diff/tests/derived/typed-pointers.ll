; The wrappers keep to the spelling of LLVM 3.2.

define i64 @sum(i32* %a, i64 addrspace(3)* %b) {
  %x = load i32* %a
  %y = load i64 addrspace(3)* %b
  %wide = sext i32 %x to i64
  %sum = add i64 %wide, %y
  ret i64 %sum
}
