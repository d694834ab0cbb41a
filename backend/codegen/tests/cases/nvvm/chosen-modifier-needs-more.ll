; flags: -mcpu=sm_90
define void @f(ptr addrspace(7) %to, ptr addrspace(3) %barrier, ptr %map) {
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7) %to, ptr addrspace(3) %barrier, ptr %map, i32 0, i16 0, i64 0, i1 0, i1 0, i32 2) ; error: needs sm_100f
  ret void
}
