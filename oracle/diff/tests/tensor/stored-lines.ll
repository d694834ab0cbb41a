; Needs LLVM 24.
; Five pixels go to the last two columns of a row of two images: once from the last column on, so that two fall off the
; end, and once from the left of those columns, as a sum.
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [10 x i64] undef, align 128

define internal void @drain() {
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %inner, ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %padded) {
  store [10 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10], ptr addrspace(3) @tile
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.cp.async.bulk.tensor.s2g.im2col.w.4d(ptr addrspace(3) @tile, ptr %inner, i32 0, i32 2, i32 1, i32 0, i64 0, i1 false)  ; with `%padded` for `%inner`: reaches out of the tensor
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.im2col.w.4d(ptr addrspace(3) @tile, ptr %inner, i32 0, i32 0, i32 0, i32 0, i64 0, i32 0, i1 false)  ; with `%inner, i32 0, i32 -1` for `%inner, i32 0, i32 0`: negative coordinate
  call void @drain()
  ret void
}
