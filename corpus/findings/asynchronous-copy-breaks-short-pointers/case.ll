@cell = internal addrspace(3) global i32 undef, align 4

define ptx_kernel void @k(ptr addrspace(1) %data) {
  call void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3) @cell, ptr addrspace(1) %data)
  call void @llvm.nvvm.cp.async.wait.all()
  %word = load i32, ptr addrspace(3) @cell
  %next = add i32 %word, 1
  store i32 %next, ptr addrspace(1) %data
  ret void
}

declare void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3), ptr addrspace(1))
declare void @llvm.nvvm.cp.async.wait.all()
