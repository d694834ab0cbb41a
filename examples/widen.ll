; Moves bit 0 into the sign bit, and widens the result. llc 22 gets the sign wrong.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @widen(ptr %in, ptr %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr i32, ptr %in, i32 %thread
  %to = getelementptr i64, ptr %out, i32 %thread
  %word = load i32, ptr %from, align 4
  %top = shl nsw i32 %word, 31
  %wide = sext i32 %top to i64
  store i64 %wide, ptr %to, align 8
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
