; flags: -mcpu=sm_10
define void @f(ptr addrspace(1) %p) {
  %r = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic ; error: needs sm_11
  ret void
}
