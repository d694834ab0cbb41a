; flags: -mcpu=sm_90
; check: .entry annotated
; check: .maxntid 1, 1, 64 .minnctapersm 2 .maxnreg 40 .maxclusterrank 4
; check: .entry attributed
; check: .reqntid 32, 4 .reqnctapercluster 2, 1, 1 .explicitcluster
; not: .maxntid 256
define void @annotated() {
  ret void
}

define ptx_kernel void @attributed() "nvvm.reqntid"="32,4" "nvvm.maxntid"="256" "nvvm.cluster_dim"="2,1,1" {
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @annotated, !"kernel", i32 1, !"maxntidz", i32 64, !"minctasm", i32 2}
!1 = !{ptr @annotated, !"maxnreg", i32 40, !"cluster_max_blocks", i32 4}
