; check: warning: other modules cannot see `second`
; launch: arg = [{ type = "u32", zeros = 1, expect = [2] }]
@pair = global [2 x i32] [i32 1, i32 2]
@second = alias i32, getelementptr (i32, ptr @pair, i32 1)

define ptx_kernel void @k(ptr %out) {
  %value = load i32, ptr @second
  store i32 %value, ptr %out
  ret void
}
