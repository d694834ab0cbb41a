; The same constant of more than 32 bits is added to each.
define ptx_kernel void @k(ptr %numbers) {
  %dividends = load <2 x i64>, ptr %numbers
  %next = getelementptr <2 x i64>, ptr %numbers, i32 1
  %divisors = load <2 x i64>, ptr %next
  %quotients = udiv <2 x i64> %dividends, %divisors
  %sums = add <2 x i64> %quotients, <i64 -126499645217503, i64 -126499645217503>
  store <2 x i64> %sums, ptr %numbers
  ret void
}
