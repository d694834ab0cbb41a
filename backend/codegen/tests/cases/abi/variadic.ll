; check: sum( .param .b32 sum_param_0, .param .b64 sum_param_1 )
; launch: arg = [{ type = "u64", zeros = 1, expect = [1126] }]
define i64 @sum(i32 %first, ...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start(ptr %list)
  %byte = va_arg ptr %list, i8
  call void @llvm.va_copy(ptr %copy, ptr %list)
  %real = va_arg ptr %list, double
  %pair = va_arg ptr %list, {i16, i64}
  %again = va_arg ptr %copy, double
  call void @llvm.va_end(ptr %list)
  %reals = fadd double %real, %again
  %a = zext i32 %first to i64
  %b = zext i8 %byte to i64
  %c = fptoui double %reals to i64
  %d = extractvalue {i16, i64} %pair, 1
  %ab = add i64 %a, %b
  %cd = add i64 %c, %d
  %all = add i64 %ab, %cd
  ret i64 %all
}

define ptx_kernel void @k(ptr %out) {
  %pair = alloca {i16, i64}
  store {i16, i64} {i16 1, i64 1000}, ptr %pair
  %all = call i64 (i32, ...) @sum(i32 100, i8 21, double 2.5, ptr byval({i16, i64}) %pair)
  store i64 %all, ptr %out
  ret void
}
