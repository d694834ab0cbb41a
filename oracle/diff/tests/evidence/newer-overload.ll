;; LLVM 24 gives `llvm.nvvm.fma.f64` a rounding mode. libNVVM knows the name with three operands, and its verifier stops it.
; launch: arg = [{ type = "f64", buffer = [2.5] }]
; agree: own
; rejected: nvvm
; says: nvvmVerifyProgram refuses the input
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %x = load double, ptr %out
  %y = call double @llvm.nvvm.fma.f64(double %x, double %x, double %x, i32 1)
  store double %y, ptr %out
  ret void
}
