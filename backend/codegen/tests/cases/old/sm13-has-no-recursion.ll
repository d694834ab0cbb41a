; flags: -mcpu=sm_13
define void @even(i32 %n) noinline {
  call void @odd(i32 %n)
  ret void
}

define void @odd(i32 %n) noinline {
  call void @even(i32 %n) ; error: `even` cannot be called again before it returns
  ret void
}
