; Thread 0 divides by its number.

define ptx_kernel void @faulty(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %divisor = or i32 %id, 0
  %quotient = udiv i32 100, %divisor
  store i32 %quotient, ptr %mine
  ret void
}

define ptx_kernel void @twin(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %divisor = or i32 %id, 1
  %quotient = udiv i32 100, %divisor
  store i32 %quotient, ptr %mine
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
