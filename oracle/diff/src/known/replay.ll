define ptr @warpsmith_replay_next(i32 %size) {
  %ctaid.z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %ctaid.y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %nctaid.y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %before.ctaid.y = mul i32 %ctaid.z, %nctaid.y
  %with.ctaid.y = add i32 %before.ctaid.y, %ctaid.y
  %ctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %nctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %before.ctaid.x = mul i32 %with.ctaid.y, %nctaid.x
  %with.ctaid.x = add i32 %before.ctaid.x, %ctaid.x
  %tid.z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %ntid.z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %before.tid.z = mul i32 %with.ctaid.x, %ntid.z
  %with.tid.z = add i32 %before.tid.z, %tid.z
  %tid.y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %ntid.y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %before.tid.y = mul i32 %with.tid.z, %ntid.y
  %with.tid.y = add i32 %before.tid.y, %tid.y
  %tid.x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ntid.x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %before.tid.x = mul i32 %with.tid.y, %ntid.x
  %with.tid.x = add i32 %before.tid.x, %tid.x
  %own = getelementptr i32, ptr addrspace(1) @positions, i32 %with.tid.x
  %position = load volatile i32, ptr addrspace(1) %own
  %next = add i32 %position, %size
  store volatile i32 %next, ptr addrspace(1) %own
  %result = getelementptr i8, ptr addrspacecast (ptr addrspace(1) @tape to ptr), i32 %position
  ret ptr %result
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
