define void @f(i32 %x) {
  call void asm sideeffect "mov.b32 $1, 0;", "r"(i32 %x) ; error: no operand `$1`
  ret void
}
