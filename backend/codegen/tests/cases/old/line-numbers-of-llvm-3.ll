; flags: -mcpu=sm_20 -nvptx-emit-line-numbers
; check: .loc 1 7 3
; check: .file 1 "/project/old.cu"
define ptx_kernel void @k(i32 addrspace(1)* %p) {
  store i32 1, i32 addrspace(1)* %p, !dbg !0
  ret void
}

!0 = metadata !{i32 7, i32 3, metadata !1, null}
!1 = metadata !{i32 786443, null, i32 6, i32 1, metadata !2, i32 0}
!2 = metadata !{i32 786473, metadata !"old.cu", metadata !"/project", null}
