; The last two addends stand on each side of the size from which `atom.add.f32` is exact.
; check: atom.relaxed.sys.global.add.f32
; launch: block = [5, 1, 1]
; launch: [[arg]]
; launch: type = "f32"
; launch: buffer = ["0x00000001", "0x00800000", "0x3fc00000", "0x807fffff", "0x807fffff"]
; launch: expect = ["0x00000002", "0x00400000", "0x40700000", "0x0d000000", "0x0c7fffff"]
; launch: [[arg]]
; launch: type = "f32"
; launch: buffer = ["0x00000001", "0x80400000", "0x40100000", "0x0d000000", "0x0c800000"]
define ptx_kernel void @k(ptr addrspace(1) %cells, ptr addrspace(1) %addends) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %cell = getelementptr float, ptr addrspace(1) %cells, i32 %tid
  %from = getelementptr float, ptr addrspace(1) %addends, i32 %tid
  %addend = load float, ptr addrspace(1) %from
  %old = atomicrmw fadd ptr addrspace(1) %cell, float %addend monotonic
  ret void
}
