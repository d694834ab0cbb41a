; Each thread stores a word of a surface, and loads that of its neighbour.
; wrong: bar.sync 	0; => membar.cta;
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %row, ptr %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = shl i32 %thread, 2
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %row, i32 %own, i32 %own)
  call void @llvm.nvvm.barrier0() ; without this: race
  %other = xor i32 %own, 4
  %word = call i32 @llvm.nvvm.suld.1d.i32.trap(i64 %row, i32 %other)
  %slot = getelementptr i32, ptr %out, i32 %thread
  store i32 %word, ptr %slot
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.sust.b.1d.i32.trap(i64, i32, i32)
declare void @llvm.nvvm.barrier0()
declare i32 @llvm.nvvm.suld.1d.i32.trap(i64, i32)
