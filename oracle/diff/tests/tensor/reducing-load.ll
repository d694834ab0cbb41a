; Needs LLVM 24.
; Each thread keeps -3, 2, a NaN and 1 in tensor memory, and loads their extremes.
target triple = "nvptx64-nvidia-cuda"

@start = internal addrspace(3) global ptr addrspace(6) undef, align 4

define ptx_kernel void @k(ptr addrspace(1) %out) {
  call void @llvm.nvvm.tcgen05.alloc.cg1.p3(ptr addrspace(3) @start, i32 32, i1 false)
  %cells = load ptr addrspace(6), ptr addrspace(3) @start
  call void @llvm.nvvm.tcgen05.st.32x32b.x4(ptr addrspace(6) %cells, <4 x i32> <i32 u0xc0400000, i32 u0x40000000, i32 u0x7fffffff, i32 u0x3f800000>, i1 false)
  call void @llvm.nvvm.tcgen05.wait.st()  ; without this: a `tcgen05.st` that was not waited for
  %least = call { <4 x float>, float } @llvm.nvvm.tcgen05.ld.red.32x32b.x4.f32(ptr addrspace(6) %cells, i32 0, i1 false, i1 false)
  %longest = call { <4 x float>, float } @llvm.nvvm.tcgen05.ld.red.32x32b.x4.f32(ptr addrspace(6) %cells, i32 1, i1 true, i1 false)
  %nan = call { <4 x float>, float } @llvm.nvvm.tcgen05.ld.red.32x32b.x4.f32(ptr addrspace(6) %cells, i32 1, i1 false, i1 true)
  %bits = call { <2 x i32>, i32 } @llvm.nvvm.tcgen05.ld.red.16x32bx2.x2.i32(ptr addrspace(6) %cells, i64 2, i32 0)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %a = extractvalue { <4 x float>, float } %least, 1
  %b = extractvalue { <4 x float>, float } %longest, 1
  %c = extractvalue { <4 x float>, float } %nan, 1
  %d = extractvalue { <2 x i32>, i32 } %bits, 1
  %values = extractvalue { <4 x float>, float } %longest, 0
  %is_nan = fcmp uno float %c, 0.0
  %flag = uitofp i1 %is_nan to float
  %with_a = insertelement <4 x float> %values, float %a, i32 1
  %with_b = insertelement <4 x float> %with_a, float %b, i32 2
  %all = insertelement <4 x float> %with_b, float %flag, i32 3
  store <4 x float> %all, ptr addrspace(1) %out
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %half = lshr i32 %thread, 4
  %place = getelementptr [4 x i32], ptr addrspace(1) %out, i32 1, i32 %half
  store i32 %d, ptr addrspace(1) %place
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %cells, i32 32, i1 false)
  ret void
}
