; A store to shared memory does not hide what global memory holds. A barrier does.
; flags: -print-after=dead-code
; check: store volatile i32 %value
; check: barrier0()
; check: = load i32
@flag = internal addrspace(3) global i32 undef
define ptx_kernel void @k(ptr %p, i32 %value, ptr %out) {
  store i32 %value, ptr %p
  store i32 1, ptr addrspace(3) @flag
  %early = load i32, ptr %p
  store volatile i32 %early, ptr %out
  store i32 %value, ptr %p
  call void @llvm.nvvm.barrier0()
  %late = load i32, ptr %p
  store volatile i32 %late, ptr %out
  ret void
}
