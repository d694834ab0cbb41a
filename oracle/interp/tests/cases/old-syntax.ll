; LLVM 3.2: typed pointers, a cmpxchg that gives only the old value, and the names of 2012.
target triple = "nvptx-nvidia-cuda"

@tile = internal addrspace(3) global [4 x i32] zeroinitializer

define ptx_kernel void @old(i32* %out) {  ; 32-bit
  %thread = call i32 @llvm.ptx.read.tid.x()
  %own = getelementptr [4 x i32] addrspace(3)* @tile, i32 0, i32 %thread
  store i32 %thread, i32 addrspace(3)* %own
  call void @llvm.cuda.syncthreads()
  %mirror = xor i32 %thread, 3
  %generic = call i32* @llvm.nvvm.ptr.shared.to.gen.p0i32.p3i32(i32 addrspace(3)* getelementptr ([4 x i32] addrspace(3)* @tile, i32 0, i32 0))
  %other = getelementptr i32* %generic, i32 %mirror
  %value = load i32* %other
  %slot = getelementptr i32* %out, i32 %thread
  %old = cmpxchg i32* %slot, i32 9, i32 %value seq_cst  ; = 9
  ret void
}

declare i32 @llvm.ptx.read.tid.x()
declare void @llvm.cuda.syncthreads()
declare i32* @llvm.nvvm.ptr.shared.to.gen.p0i32.p3i32(i32 addrspace(3)*)
