define void @f(ptr addrspace(1) %p, i128 %v) {
  %r = atomicrmw add ptr addrspace(1) %p, i128 %v monotonic ; error: of 128 bits needs sm_90
  ret void
}
