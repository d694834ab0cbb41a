target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global i24 1

define i32 @f() {
  %1 = load i24, ptr addrspace(1) @g, align 4
  %2 = zext i24 %1 to i32
  ret i32 %2
}
