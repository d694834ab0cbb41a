; The kernels of kernels.ptx, which is right. Each test spoils one instruction of it.

define ptx_kernel void @widen(ptr %in, ptr %out) {
  %word = load i32, ptr %in
  %wide = sext i32 %word to i64
  store i64 %wide, ptr %out
  ret void
}

define ptx_kernel void @reverse(ptr %in, ptr %out) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  store i32 %id, ptr %mine
  call void @llvm.nvvm.barrier0()
  %other = xor i32 %id, 63
  %theirs = getelementptr i32, ptr %out, i32 %other
  %value = load i32, ptr %theirs
  %result = getelementptr i32, ptr %in, i32 %id
  store i32 %value, ptr %result
  ret void
}

define ptx_kernel void @tickets(ptr %in, ptr %out) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ticket = atomicrmw add ptr %in, i32 1 monotonic
  %mine = getelementptr i32, ptr %out, i32 %id
  store i32 %ticket, ptr %mine
  ret void
}

define ptx_kernel void @open(ptr %in, ptr %out) {
  %word = load i32, ptr %in
  %poison = shl i32 %word, 32
  store i32 %poison, ptr %out
  %square = fmul float 0x3FF0010000000000, 0x3FF0010000000000
  %rest = fadd float %square, -1.0
  %second = getelementptr i32, ptr %out, i32 1
  store float %rest, ptr %second
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
