; The switch has two edges to the block that it picks, and one phi decides the next branch.
; not: bra
; not: trap
; launch: arg = [
; launch:   { type = "u32", zeros = 1, expect = [5] },
; launch: ]
define ptx_kernel void @k(ptr %out) {
entry:
  %two = add i32 1, 1
  switch i32 %two, label %other [i32 1, label %join
                                 i32 2, label %join]
other:
  br label %join
join:
  %value = phi i32 [5, %entry], [5, %entry], [6, %other]
  %is.five = icmp eq i32 %value, 5
  br i1 %is.five, label %good, label %bad
good:
  store i32 %value, ptr %out
  ret void
bad:
  call void @llvm.trap()
  unreachable
}
