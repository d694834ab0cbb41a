; launch: [[arg]]
; launch: type = "u32"
; launch: buffer = [9, 9]
; launch: expect = [1, 0]
@ftz = private constant [11 x i8] c"__CUDA_FTZ\00"
@other = private constant [6 x i8] c"OTHER\00"

define ptx_kernel void @k(ptr %out) {
  %ftz = call i32 @__nvvm_reflect(ptr @ftz)
  store i32 %ftz, ptr %out
  %other = call i32 @__nvvm_reflect(ptr @other)
  %next = getelementptr i32, ptr %out, i32 1
  store i32 %other, ptr %next
  ret void
}

declare i32 @__nvvm_reflect(ptr)

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
