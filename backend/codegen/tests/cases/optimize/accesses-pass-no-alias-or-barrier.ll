; not: .v2
; launch: arg = [
; launch:   { type = "u32", buffer = [1, 2, 0, 0], expect = [1, 9, 9, 1] },
; launch:   { type = "u64", value = 1 },
; launch: ]
define ptx_kernel void @k(ptr %p, i64 %one) {
  %first = load i32, ptr %p, align 8
  %unknown = getelementptr i32, ptr %p, i64 %one
  store i32 9, ptr %unknown
  %p.1 = getelementptr i32, ptr %p, i64 1
  %second = load i32, ptr %p.1
  %p.2 = getelementptr i32, ptr %p, i64 2
  store i32 %second, ptr %p.2, align 8
  call void @llvm.nvvm.barrier0()
  %again = load i32, ptr %p
  %same = and i32 %first, %again
  %p.3 = getelementptr i32, ptr %p, i64 3
  store i32 %same, ptr %p.3
  ret void
}
