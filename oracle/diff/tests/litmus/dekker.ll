;; With no total order, both threads can be inside at once.
; launch: grid = 2
; launch: arg = [{ type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }, { type = "u32", zeros = 4 }]
; agree: own
; agree: llc-22
; miscompile if fence.sc => fence.acq_rel
; says: it comes to this: data race
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %x, ptr %y, ptr %out) {
entry:
  %who = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %mine = getelementptr i32, ptr %out, i32 %who
  switch i32 %who, label %t0 [i32 1, label %t1]
t0:
  store atomic i32 1, ptr %x seq_cst, align 4
  %wants0 = load atomic i32, ptr %y seq_cst, align 4
  %free0 = icmp eq i32 %wants0, 0
  br i1 %free0, label %inside0, label %leave0
inside0:
  %count0 = load i32, ptr %out
  %more0 = add i32 %count0, 1
  store i32 %more0, ptr %out
  br label %leave0
leave0:
  store atomic i32 0, ptr %x release, align 4
  ret void
t1:
  store atomic i32 1, ptr %y seq_cst, align 4
  %wants1 = load atomic i32, ptr %x seq_cst, align 4
  %free1 = icmp eq i32 %wants1, 0
  br i1 %free1, label %inside1, label %leave1
inside1:
  %count1 = load i32, ptr %out
  %more1 = add i32 %count1, 1
  store i32 %more1, ptr %out
  br label %leave1
leave1:
  store atomic i32 0, ptr %y release, align 4
  ret void
}
