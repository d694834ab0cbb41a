; Outside its lifetime a stack slot may be loaded from, and not stored to.

define ptx_kernel void @before_the_start() {
  %slot = alloca i32
  %early = load i32, ptr %slot  ; = undef
  store i32 1, ptr %slot  ; ends: 4-byte store to a stack slot outside its lifetime
  call void @llvm.lifetime.start.p0(ptr %slot)
  ret void
}

define ptx_kernel void @after_the_end() {
  %slot = alloca [2 x i32]
  store i32 1, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %late = load i32, ptr %slot  ; = undef
  %second = getelementptr i32, ptr %slot, i32 1
  call void @llvm.memset.p0.i32(ptr %second, i8 0, i32 4, i1 false)  ; ends: outside its lifetime
  ret void
}

define ptx_kernel void @each_thread_and_each_round_has_its_own() {  ; block = 3
entry:
  %slot = alloca i32
  %other = alloca i32
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %round
round:
  %count = phi i32 [ %thread, %entry ], [ %next, %round ]
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 %count, ptr %slot
  %kept = load i32, ptr %slot  ; = 2
  call void @llvm.lifetime.end.p0(ptr %slot)
  store i32 %kept, ptr %other
  %next = add i32 %kept, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %round, label %done
done:
  ret void
}
