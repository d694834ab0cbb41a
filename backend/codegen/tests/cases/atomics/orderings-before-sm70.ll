; flags: -mcpu=sm_60
; check: membar.sys; atom.sys.global.add.u32
; check: membar.sys;
; check: ld.volatile.global.b32
; check: membar.gl; membar.cta; st.volatile.global.b32
define void @f(ptr addrspace(1) %p) {
  %a = atomicrmw add ptr addrspace(1) %p, i32 1 seq_cst
  %c = load atomic i32, ptr addrspace(1) %p syncscope("device") acquire, align 4
  store atomic i32 %c, ptr addrspace(1) %p syncscope("block") release, align 4
  ret void
}
