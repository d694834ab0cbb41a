; Words beside an mbarrier are used while it lives, and its own bytes once it is done with.
target triple = "nvptx64-nvidia-cuda"

@slots = internal addrspace(3) global [2 x i64] undef, align 8

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %beside = getelementptr i64, ptr addrspace(3) @slots, i32 1
  store volatile i32 3, ptr addrspace(3) @slots
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @slots, i32 1)
  store volatile i32 5, ptr addrspace(3) %beside  ; with `@slots` for `%beside`: an ordinary store has overwritten the mbarrier
  %first = load volatile i32, ptr addrspace(3) %beside  ; with `@slots` for `%beside`: an ordinary load reads the mbarrier
  store i32 %first, ptr addrspace(1) %out
  %state = call i64 @llvm.nvvm.mbarrier.arrive.shared(ptr addrspace(3) @slots)
  store volatile i32 6, ptr addrspace(3) @slots
  %second = load volatile i32, ptr addrspace(3) @slots
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %second, ptr addrspace(1) %next
  ret void
}
