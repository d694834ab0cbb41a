define i32 @f(ptr %from) {
  %all = load [1000000 x i32], ptr %from ; error: does not fit in 65536 registers
  %one = extractvalue [1000000 x i32] %all, 5
  ret i32 %one
}
