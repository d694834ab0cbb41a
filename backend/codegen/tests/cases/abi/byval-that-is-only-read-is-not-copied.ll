; not: __local_depot
; launch: arg = [{ type = "u32", value = [10, 20, 30, 40] }, { type = "u32", value = 2 }, { type = "u32", zeros = 1, expect = [70] }]
define i32 @pick(ptr byval([4 x i32]) %table, i32 %index) noinline {
  %at = getelementptr i32, ptr %table, i32 %index
  %value = load i32, ptr %at
  ret i32 %value
}

define ptx_kernel void @k(ptr byval([4 x i32]) %table, i32 %index, ptr %out) {
  %at = getelementptr i32, ptr %table, i32 %index
  %first = load i32, ptr %at
  %second = call i32 @pick(ptr byval([4 x i32]) %table, i32 3)
  %sum = add i32 %first, %second
  store i32 %sum, ptr %out
  ret void
}
