; The fault needs two threads, so no stretch of one thread shows it.
; plant: shfl.sync.up => shfl.sync.down
define ptx_kernel void @scan(ptr %in, ptr %out, ptr %spare) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr inbounds i32, ptr %in, i32 %thread
  %word = load i32, ptr %from
  %scaled = mul nsw i32 %word, 3
  %before = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %scaled, i32 1, i32 0)
  %sum = add i32 %before, %scaled
  %copy = getelementptr inbounds i32, ptr %spare, i32 %thread
  store i32 %scaled, ptr %copy
  %to = getelementptr inbounds i32, ptr %out, i32 %thread
  store i32 %sum, ptr %to
  ret void
}
