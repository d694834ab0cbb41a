; The two lanes call different functions, between a vote and a shuffle.
define void @first() noinline {
  ret void
}

define void @second() noinline {
  ret void
}

define ptx_kernel void @k(ptr %cells) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %cell = getelementptr [2 x i32], ptr %cells, i32 %lane
  %x = load i32, ptr %cell
  %is_set = icmp ne i32 %x, 0
  %all = call i1 @llvm.nvvm.vote.all.sync(i32 -1, i1 %is_set)
  %callee = select i1 %is_set, ptr @first, ptr @second
  call void %callee()
  %exchanged = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %x, i32 1, i32 31)
  store i32 %exchanged, ptr %cell, align 8
  %flag = zext i1 %all to i32
  %next = getelementptr i32, ptr %cell, i32 1
  store i32 %flag, ptr %next
  ret void
}
