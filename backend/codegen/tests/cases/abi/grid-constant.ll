; check: .version 7.7
; check: cvta.param.u64
; not: __local_depot
; launch: arg = [{ type = "u32", value = [5, 6] }, { type = "u32", zeros = 1, expect = [6] }]
define i32 @read(ptr %p) noinline {
  %value = load i32, ptr %p
  ret i32 %value
}

define ptx_kernel void @k(ptr byval([2 x i32]) "nvvm.grid_constant" %pair, ptr %out) {
  %second = getelementptr i32, ptr %pair, i32 1
  %value = call i32 @read(ptr %second)
  store i32 %value, ptr %out
  ret void
}
