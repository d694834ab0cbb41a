; Before LLVM 22 a mark had a size, and its pointer could be a cast.

define ptx_kernel void @part_of_a_slot() {
  %slot = alloca [2 x i32]
  %second = getelementptr i32, ptr %slot, i32 1
  store i32 7, ptr %second
  call void @llvm.lifetime.start.p0(i64 4, ptr %slot)
  call void @llvm.lifetime.end.p0(i64 4, ptr %slot)
  %kept = load i32, ptr %second  ; = 7
  store i32 8, ptr %second
  ret void
}

define ptx_kernel void @through_a_cast() {
  %slot = alloca i32
  %local = addrspacecast ptr %slot to ptr addrspace(5)
  store i32 1, ptr %slot  ; ends: outside its lifetime
  call void @llvm.lifetime.start.p5(i64 -1, ptr addrspace(5) %local)
  ret void
}
