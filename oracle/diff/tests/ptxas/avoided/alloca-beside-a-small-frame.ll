; Each turn reads what the last one stored: first in the fixed frame, and then in a block of the dynamic stack.
define ptx_kernel void @k(ptr %out, i32 %count) {
entry:
  %fixed = alloca i32
  store i32 7, ptr %fixed
  br label %again
again:
  %turn = phi i32 [0, %entry], [%next, %again]
  %previous = phi ptr [%fixed, %entry], [%block, %again]
  %block = alloca i32
  %next = add i32 %turn, 1
  store i32 %next, ptr %block
  %kept = load i32, ptr %previous
  %more = icmp ult i32 %next, %count
  br i1 %more, label %again, label %done
done:
  store i32 %kept, ptr %out
  ret void
}
