; launch: arg = [{ type = "u32", value = [1, 2] }, { type = "u32", zeros = 2, expect = [7, 2] }]
define void @set(ptr %p) noinline {
  store i32 7, ptr %p
  ret void
}

define void @spoil(ptr byval([2 x i32]) %pair) noinline {
  store volatile i64 -1, ptr %pair, align 4
  ret void
}

define ptx_kernel void @k(ptr byval([2 x i32]) %pair, ptr %out) {
  call void @set(ptr %pair)
  call void @spoil(ptr byval([2 x i32]) %pair)
  %both = load [2 x i32], ptr %pair
  store [2 x i32] %both, ptr %out
  ret void
}
