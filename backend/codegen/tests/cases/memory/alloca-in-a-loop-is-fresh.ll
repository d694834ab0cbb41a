; check: .version 7.3
; launch: arg = [{ type = "u32", value = 3 }, { type = "u32", zeros = 1, expect = [1] }]
define ptx_kernel void @k(i32 %count, ptr %out) {
entry:
  %mark = call ptr @llvm.stacksave.p0()
  %sized = alloca i64, i32 %count
  br label %again
again:
  %turn = phi i32 [0, %entry], [%next, %again]
  %previous = phi ptr [%sized, %entry], [%slot, %again]
  %slot = alloca i32
  store volatile i32 %turn, ptr %slot
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %again, label %done
done:
  %kept = load volatile i32, ptr %previous
  call void @llvm.stackrestore.p0(ptr %mark)
  store i32 %kept, ptr %out
  ret void
}
