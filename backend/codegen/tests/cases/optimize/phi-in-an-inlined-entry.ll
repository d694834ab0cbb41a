; A phi with no edges is valid in an entry block, which inlining gives an edge.
; launch: arg = [{ type = "u32", zeros = 1, expect = [7] }]
define internal void @store(ptr %out) {
  %nothing = phi i32
  store i32 7, ptr %out
  ret void
}

define ptx_kernel void @k(ptr %out) {
  call void @store(ptr %out)
  ret void
}
