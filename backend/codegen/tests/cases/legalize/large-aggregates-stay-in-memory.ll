; check: bra
define void @f(ptr %from, ptr %to) {
  %all = load [1000000 x i32], ptr %from
  store [1000000 x i32] %all, ptr %to
  store [1000000 x i32] zeroinitializer, ptr %from
  ret void
}
