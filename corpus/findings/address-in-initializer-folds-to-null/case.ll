target triple = "nvptx64-nvidia-cuda"

@a = internal addrspace(4) global i32 7
@g = internal addrspace(4) global { i32, ptr } { i32 5, ptr addrspacecast (ptr addrspace(4) @a to ptr) }

define i32 @f() {
  %1 = getelementptr i8, ptr addrspace(4) @g, i32 8
  %2 = load ptr, ptr addrspace(4) %1, align 8
  %3 = load i32, ptr %2, align 4
  ret i32 %3
}
