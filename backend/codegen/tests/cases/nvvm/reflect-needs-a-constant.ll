define i32 @f(ptr %name) {
  %r = call i32 @__nvvm_reflect(ptr %name) ; error: takes a constant string
  ret i32 %r
}

declare i32 @__nvvm_reflect(ptr)
