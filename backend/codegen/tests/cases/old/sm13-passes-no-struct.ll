; flags: -mcpu=sm_13
define void @f({i32, i32} %pair) { ; error: sm_13 has no call stack
  ret void
}
