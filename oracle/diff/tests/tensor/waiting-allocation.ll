; The first warp holds all of tensor memory until it has passed a barrier, at which the second only arrives.
target triple = "nvptx64-nvidia-cuda"

@first = internal addrspace(3) global ptr addrspace(6) undef, align 4
@second = internal addrspace(3) global ptr addrspace(6) undef, align 4

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_first_warp = icmp ult i32 %thread, 32
  br i1 %is_first_warp, label %hold, label %ask
hold:
  call void @llvm.nvvm.tcgen05.alloc.shared.cg1(ptr addrspace(3) @first, i32 512)
  call void @llvm.nvvm.barrier.cta.sync.count(i32 1, i32 64)
  call void @llvm.nvvm.barrier.cta.sync.count(i32 2, i32 64)
  %all = load ptr addrspace(6), ptr addrspace(3) @first
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %all, i32 512)  ; without this: deadlock: the thread waits for 32 columns of tensor memory
  ret void
ask:
  call void @llvm.nvvm.barrier.cta.sync.count(i32 1, i32 64)
  call void @llvm.nvvm.barrier.cta.arrive.count(i32 2, i32 64)
  call void @llvm.nvvm.tcgen05.alloc.shared.cg1(ptr addrspace(3) @second, i32 32)
  %some = load ptr addrspace(6), ptr addrspace(3) @second
  %own = getelementptr [65536 x i8], ptr addrspace(6) %some, i32 32
  call void @llvm.nvvm.tcgen05.st.32x32b.x1(ptr addrspace(6) %own, i32 9, i1 false)
  call void @llvm.nvvm.tcgen05.wait.st()
  %back = call i32 @llvm.nvvm.tcgen05.ld.32x32b.x1(ptr addrspace(6) %own, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  store i32 %back, ptr addrspace(1) %out
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %some, i32 32)
  ret void
}
