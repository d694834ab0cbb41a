; The word after the address keeps its own value.
@target = addrspace(1) global i32 0
@words = addrspace(1) global [2 x i32] [i32 ptrtoint (ptr addrspace(1) @target to i32), i32 0]

define ptx_kernel void @k(ptr %out) {
  %second = load volatile i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @words, i32 1)
  store i32 %second, ptr %out
  ret void
}
