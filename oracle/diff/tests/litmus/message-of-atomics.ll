;; The data is atomic too, so no access races.
; launch: grid = 2
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }]
; agree: own
; agree: llc-22
; miscompile if .acquire => .relaxed
; says: argument 2[1] is 0x00000000, not 0x00000007
; miscompile if .release => .relaxed
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  switch i32 %who, label %t0 [i32 1, label %t1]
t0:
  store atomic i32 7, ptr %x monotonic, align 4
  store atomic i32 1, ptr %y release, align 4
  ret void
t1:
  %flag = load atomic i32, ptr %y acquire, align 4
  %raised = icmp ne i32 %flag, 0
  br i1 %raised, label %go, label %t1
go:
  %data = load atomic i32, ptr %x monotonic, align 4
  store i32 %data, ptr %mine
  ret void
}
