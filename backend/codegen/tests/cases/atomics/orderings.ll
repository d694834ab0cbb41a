; flags: -mcpu=sm_90
; check: fence.sc.sys; atom.acquire.sys.global.add.u32
; check: atom.acq_rel.gpu.global.cas.b32
; check: ld.acquire.cluster.global.b32
; check: st.release.cta.global.b32
; check: fence.acq_rel.gpu;
define void @f(ptr addrspace(1) %p) {
  %a = atomicrmw add ptr addrspace(1) %p, i32 1 seq_cst
  %b = cmpxchg ptr addrspace(1) %p, i32 %a, i32 2 syncscope("device") release acquire
  %c = load atomic i32, ptr addrspace(1) %p syncscope("cluster") acquire, align 4
  store atomic i32 %c, ptr addrspace(1) %p syncscope("block") release, align 4
  fence syncscope("device") acquire
  ret void
}
