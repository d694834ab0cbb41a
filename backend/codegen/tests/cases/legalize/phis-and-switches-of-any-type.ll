; The division splits its block, so the phis that follow must name the last piece.
; launch: arg = [
; launch:   { type = "u64", buffer = [6, 3] },
; launch:   { type = "u64", zeros = 3, expect = [2, 1, 8] },
; launch: ]
@pair = addrspace(1) global [2 x i64] [i64 7, i64 8]
define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  %x = load i128, ptr %in
  %third = udiv i128 %x, 3
  switch i128 %third, label %other [i128 2, label %join
                                    i128 18446744073709551618, label %join]
other:
  br label %join
join:
  %wide = phi i128 [%third, %entry], [%third, %entry], [0, %other]
  %at = phi ptr [getelementptr (i64, ptr addrspacecast (ptr addrspace(1) @pair to ptr), i32 1), %entry],
                [getelementptr (i64, ptr addrspacecast (ptr addrspace(1) @pair to ptr), i32 1), %entry], [%in, %other]
  store i128 %wide, ptr %out
  %second = load i64, ptr %at
  %out.2 = getelementptr i64, ptr %out, i32 2
  store i64 %second, ptr %out.2
  ret void
}
