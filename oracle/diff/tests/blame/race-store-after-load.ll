; Each thread overwrites what its neighbour reads.

define ptx_kernel void @faulty(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %other = xor i32 %id, 1
  %theirs = getelementptr i32, ptr %out, i32 %other
  %value = load i32, ptr %theirs
  %next = add i32 %value, 1
  store i32 %next, ptr %mine
  ret void
}

define ptx_kernel void @twin(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %other = xor i32 %id, 1
  %theirs = getelementptr i32, ptr %out, i32 %other
  %value = load i32, ptr %theirs
  call void @llvm.nvvm.barrier0()
  %next = add i32 %value, 1
  store i32 %next, ptr %mine
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
