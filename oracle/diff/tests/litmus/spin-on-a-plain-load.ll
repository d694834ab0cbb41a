;; The first block waits for the second, which has not started.
; launch: grid = 2
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }]
; agree: own
; agree: llc-22
; miscompile if ld.relaxed.sys => ld
; says: data race
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  switch i32 %who, label %t0 [i32 1, label %t1]
t0:
  %flag = load atomic i32, ptr %y monotonic, align 4
  %raised = icmp ne i32 %flag, 0
  br i1 %raised, label %go, label %t0
go:
  store i32 %flag, ptr %mine
  ret void
t1:
  store atomic i32 1, ptr %y monotonic, align 4
  ret void
}
