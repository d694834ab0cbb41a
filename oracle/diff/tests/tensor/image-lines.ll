; `im2col::w` on the second row of some images that are 3 pixels wide, each pixel of which holds its number. Shows the first
; channel of 7 pixels with a halo of 2, and of the last pixel of 128 and the four halos of 2 that follow it.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [136 x [2 x i64]] undef, align 128
@landed = internal addrspace(3) global i64 undef, align 8

define internal void @wait(i32 %bytes) {
  %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @landed, i32 %bytes)
  br label %again
again:
  %over = call i1 @llvm.nvvm.mbarrier.try.wait.scope.cta.space.cta(ptr addrspace(3) @landed, i64 %state)
  br i1 %over, label %end, label %again
end:
  ret void
}

define internal void @show(i32 %first, ptr addrspace(1) %out) {
entry:
  br label %pixel
pixel:
  %index = phi i32 [0, %entry], [%next, %pixel]
  %row = add i32 %first, %index
  %from = getelementptr [2 x i64], ptr addrspace(3) @tile, i32 %row
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %index
  %channel = load i64, ptr addrspace(3) %from
  store i64 %channel, ptr addrspace(1) %to
  %next = add i32 %index, 1
  %is_done = icmp eq i32 %next, 9
  br i1 %is_done, label %end, label %pixel
end:
  ret void
}

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %short, ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %long, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @landed, i32 1)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.4d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %short, i32 0, i32 -2, i32 1, i32 0, i16 2, i16 1, i64 0, i1 false)  ; with `i16 32` for `i16 1`: halo or offset is out of range
  call void @wait(i32 144)
  call void @show(i32 0, ptr addrspace(1) %a)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.128.3d(ptr addrspace(3) @tile, ptr addrspace(3) @landed, ptr %long, i32 0, i32 0, i32 0, i16 2, i16 0, i64 0, i1 false)  ; with `%long, i32 0, i32 67` for `%long, i32 0, i32 0`: starts outside
  call void @wait(i32 2176)
  call void @show(i32 127, ptr addrspace(1) %b)
  ret void
}
