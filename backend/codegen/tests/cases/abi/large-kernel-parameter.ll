; check: .version 8.1
define ptx_kernel void @k(i8 %first, ptr byval([1088 x i32]) %table) {
  ret void
}
