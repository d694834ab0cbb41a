define i64 @f(ptr addrspace(1) %p) {
  %r = load atomic i64, ptr addrspace(1) %p monotonic, align 4 ; error: must be aligned to its size
  ret i64 %r
}
