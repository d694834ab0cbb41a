define void @f(ptr %p) {
  %x = load x86_fp80, ptr %p
  %y = fadd x86_fp80 %x, %x ; error: can only be moved and stored
  store x86_fp80 %y, ptr %p
  ret void
}
