; The inner loop is entered only where the flag is set, and then flips it four times.
define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  br label %outer
outer:
  %flag = phi i1 [true, %entry], [%flag, %outer], [%flipped, %latch]
  br i1 %flag, label %inner, label %outer
inner:
  %current = phi i1 [%flag, %outer], [%flipped, %latch]
  %left = phi i32 [4, %outer], [%fewer, %latch]
  %word = load i32, ptr %in
  %again = icmp sgt i32 %word, 0
  %flipped = xor i1 %current, true
  %fewer = add i32 %left, -1
  %is_done = icmp eq i32 %fewer, 0
  br i1 %is_done, label %done, label %latch
latch:
  br i1 %again, label %outer, label %inner
done:
  %result = zext i1 %flipped to i32
  store i32 %result, ptr %out
  ret void
}
