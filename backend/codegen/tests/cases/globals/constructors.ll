; check: __init_array_object_early_
; launch: kernel = "nvptx$device$init"
; launch: global = [{ name = "state", type = "u32", expect = [12] }]
@state = addrspace(1) global i32 0
@llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 200, ptr @late, ptr null}, {i32, ptr, ptr} {i32 100, ptr @early, ptr null}]

define internal void @early() {
  store i32 4, ptr addrspace(1) @state
  ret void
}

define internal void @late() {
  %old = load i32, ptr addrspace(1) @state
  %new = mul i32 %old, 3
  store i32 %new, ptr addrspace(1) @state
  ret void
}
