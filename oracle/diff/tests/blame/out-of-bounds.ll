; The last thread stores past the end.

define ptx_kernel void @faulty(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %next = getelementptr i32, ptr %mine, i32 1
  store i32 %id, ptr %next
  ret void
}

define ptx_kernel void @twin(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %next = getelementptr i32, ptr %mine, i32 0
  store i32 %id, ptr %next
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
