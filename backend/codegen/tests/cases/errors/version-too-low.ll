; flags: -mattr=+ptx70
declare void @use(ptr)

define void @f(i32 %count) {
  %slots = alloca i32, i32 %count ; error: needs sm_52 and PTX 7.3, and the target is sm_80 with PTX 7.0
  call void @use(ptr %slots)
  ret void
}
