; A struct is copied, cleared and read at another width, and its address is kept in a second slot.
; not: .local
; launch: arg = [
; launch:   { type = "u32", buffer = [287454020, 7] },
; launch:   { type = "u32", zeros = 3, expect = [4386, 12, 2880154539] },
; launch: ]
%pair = type { i32, i32 }
define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  %first = alloca %pair
  %second = alloca %pair
  %address = alloca ptr
  store ptr %second, ptr %address
  call void @llvm.memcpy.p0.p0.i64(ptr %first, ptr align 4 %in, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 8, i1 false)
  call void @llvm.memset.p0.i64(ptr %first, i8 171, i64 8, i1 false)
  br label %loop
loop:
  %found = load ptr, ptr %address
  %counter = getelementptr %pair, ptr %found, i32 0, i32 1
  %count = load i32, ptr %counter
  %next = add i32 %count, 1
  store i32 %next, ptr %counter
  %done = icmp eq i32 %next, 12
  br i1 %done, label %exit, label %loop
exit:
  %upper.at = getelementptr i8, ptr %second, i32 2
  %upper = load i16, ptr %upper.at
  %wide = zext i16 %upper to i32
  store i32 %wide, ptr %out
  %out.1 = getelementptr i32, ptr %out, i32 1
  call void @llvm.memcpy.p0.p0.i64(ptr %out.1, ptr %counter, i64 4, i1 false)
  %across.at = getelementptr i8, ptr %first, i32 3
  %across = load float, ptr %across.at, align 1
  %out.2 = getelementptr i32, ptr %out, i32 2
  store float %across, ptr %out.2
  ret void
}
