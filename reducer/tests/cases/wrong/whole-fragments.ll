; A wrong layout of A shows in one register of its fragment, and the result must not rest on that.
; plant: wmma.load.a.sync.aligned.row => wmma.load.a.sync.aligned.col
; stays: wmma.m8n8k4.mma
; stays: wmma.m8n8k4.store
define ptx_kernel void @k(ptr %a, ptr %d) {
  %left = call double @llvm.nvvm.wmma.m8n8k4.load.a.row.f64.p0(ptr %a)
  %right = call double @llvm.nvvm.wmma.m8n8k4.load.b.col.f64.p0(ptr %a)
  %sums = call {double, double} @llvm.nvvm.wmma.m8n8k4.mma.row.col.f64(double %left, double %right, double 0.0, double 0.0)
  %first = extractvalue {double, double} %sums, 0
  %second = extractvalue {double, double} %sums, 1
  call void @llvm.nvvm.wmma.m8n8k4.store.d.row.f64.p0(ptr %d, double %first, double %second)
  ret void
}

declare double @llvm.nvvm.wmma.m8n8k4.load.a.row.f64.p0(ptr)
declare double @llvm.nvvm.wmma.m8n8k4.load.b.col.f64.p0(ptr)
declare {double, double} @llvm.nvvm.wmma.m8n8k4.mma.row.col.f64(double, double, double, double)
declare void @llvm.nvvm.wmma.m8n8k4.store.d.row.f64.p0(ptr, double, double)
