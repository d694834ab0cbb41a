; keep: atomicrmw
; keep: getelementptr
%box = type { i32, [4 x i64], %box* }
@first = global %box { i32 1, [4 x i64] [i64 1, i64 2, i64 3, i64 4], %box* @first }

define ptx_kernel void @kernel(%box* %in, i32 %n) nounwind {
  %link = getelementptr inbounds %box* %in, i32 0, i32 2
  %other = load %box** %link
  %same = icmp eq %box* %other, @first
  br i1 %same, label %1, label %2
  %count = getelementptr %box* %other, i32 0, i32 1, i32 %n
  %old = atomicrmw add i64* %count, i64 5 seq_cst
  br label %2
  ret void
}

!nvvm.annotations = !{!0}
!0 = metadata !{void (%box*, i32)* @kernel, metadata !"kernel", i32 1}
