; Needs LLVM 24.
; Eight rows of eight bytes lie end to end, and the lanes name them from the last to the first.
target triple = "nvptx64-nvidia-cuda"

@rows = internal addrspace(3) global [8 x i64] undef, align 8

define ptx_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr i16, ptr addrspace(1) %in, i32 %lane
  %part = load i16, ptr addrspace(1) %from
  %to = getelementptr i16, ptr addrspace(3) @rows, i32 %lane
  store i16 %part, ptr addrspace(3) %to
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %number = sub i32 7, %lane
  %row = getelementptr i64, ptr addrspace(3) @rows, i32 %number  ; with `i32, ptr` for `i64, ptr`: not aligned
  %four = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n16.x1.s8.s4.p3(ptr addrspace(3) %row)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %four, ptr addrspace(1) %slot
  ret void
}
