; flags: -mcpu=sm_13
define i32 @f(ptr %p) {
  %r = load i32, ptr %p ; error: a generic address needs sm_20
  ret i32 %r
}
