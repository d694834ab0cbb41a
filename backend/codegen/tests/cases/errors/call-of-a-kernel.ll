define ptx_kernel void @k() noinline {
  ret void
}

define void @f() {
  call void @k() ; error: cannot call the kernel `k`
  ret void
}
