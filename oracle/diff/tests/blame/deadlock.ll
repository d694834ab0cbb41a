; The two warps wait at different barriers.

define ptx_kernel void @faulty(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %warp = lshr i32 %id, 5
  call void @llvm.nvvm.barrier.sync(i32 %warp)
  store i32 %id, ptr %mine
  ret void
}

define ptx_kernel void @twin(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %warp = lshr i32 %id, 6
  call void @llvm.nvvm.barrier.sync(i32 %warp)
  store i32 %id, ptr %mine
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier.sync(i32)
