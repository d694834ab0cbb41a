; A frame for one intrinsic of a warp. Each lane has 32 slots of 16 bytes for its arguments, and 64 bytes for results.
; `%row` is a row of a tile in shared memory, which is also a result.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [32 x <4 x i32>] undef, align 16

define ptx_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slots = getelementptr [32 x i128], ptr addrspace(1) %in, i32 %lane
  %result = getelementptr [64 x i8], ptr addrspace(1) %out, i32 %lane
  %own = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %lane
  %bytes = load <4 x i32>, ptr addrspace(1) %slots
  store <4 x i32> %bytes, ptr addrspace(3) %own
  %spread = mul i32 %lane, 5
  %number = urem i32 %spread, 32
  %shared = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %number
  %row = addrspacecast ptr addrspace(3) %shared to ptr
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ; BODY
  ret void
}
