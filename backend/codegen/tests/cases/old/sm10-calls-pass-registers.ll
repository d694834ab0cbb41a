; flags: -mcpu=sm_10
; check: .func (.reg .b32 func_retval0) pick(
; check: .reg .b64 pick_param_2
; not: cvta
; launch: block = [2, 1, 1]
; launch: [[arg]]
; launch: type = "i32"
; launch: buffer = [0, 0]
; launch: expect = [3, -5]
define signext i8 @pick(i1 %first, i8 signext %a, i64 %b) noinline {
  %count = call i64 @llvm.ctpop.i64(i64 %b)
  %narrow = trunc i64 %count to i8
  %r = select i1 %first, i8 %a, i8 %narrow
  ret i8 %r
}

define ptx_kernel void @k(ptr %out) {
  %tid = call i32 @llvm.ptx.read.tid.x()
  %odd = trunc i32 %tid to i1
  %r = call signext i8 @pick(i1 %odd, i8 signext -5, i64 7)
  call void @llvm.ptx.bar.sync(i32 0)
  %wide = sext i8 %r to i32
  %cell = getelementptr i32, ptr %out, i32 %tid
  store i32 %wide, ptr %cell
  ret void
}
