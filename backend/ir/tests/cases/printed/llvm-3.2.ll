; No reader of this release is at hand: the output is held against its language reference.
deplibs = [ "m" ]
@text = linker_private addrspace(4) unnamed_addr constant [3 x i8] c"%d\00"
@count = global i32 0, align 0
@other = alias internal i32* @count
declare i32 @printf(i8 addrspace(4)*, ...)
declare i32 @personality(...)
declare void @llvm.dbg.declare(metadata, metadata) nounwind readnone

define ptx_kernel void @kernel({ i32, float }* byval %s, i32) nounwind align 2 {
  %slot = alloca i32
  call void @llvm.dbg.declare(metadata !{i32* %slot}, metadata !1), !dbg !2
  %field = getelementptr inbounds { i32, float }* %s, i32 0, i32 0
  %global = bitcast i32* %field to i32 addrspace(1)*
  %x = load volatile i32 addrspace(1)* %global, align 4
  %old = cmpxchg i32* @count, i32 0, i32 %x singlethread seq_cst
  invoke i32 (i8 addrspace(4)*, ...)* @printf(i8 addrspace(4)* getelementptr ([3 x i8] addrspace(4)* @text, i32 0, i32 0), i32 %old)
      to label %3 unwind label %4
; <label>:3
  ret void
  landingpad { i8*, i32 } personality i32 (...)* @personality cleanup
  unreachable
}

!nvvm.annotations = !{!0}
!0 = metadata !{void ({ i32, float }*, i32)* @kernel, metadata !"kernel", i32 1}
!1 = metadata !{i32 786688, null, metadata !"slot", metadata !{i32 0}}
!2 = metadata !{i32 3, i32 1, metadata !1, null}
