; The phi starts undefined, and must not take the space of what it is later chosen beside.
; launch: arg = [{ type = "u32", buffer = [5, 0], expect = [5, 6] }]
@cell = internal addrspace(3) global i32 undef
define ptx_kernel void @k(ptr %p) {
entry:
  store i32 1, ptr addrspace(3) @cell
  br label %loop
loop:
  %previous = phi ptr [poison, %entry], [%own, %loop]
  %is.first = phi i1 [true, %entry], [false, %loop]
  %total = phi i32 [0, %entry], [%sum, %loop]
  %from = select i1 %is.first, ptr addrspacecast (ptr addrspace(3) @cell to ptr), ptr %previous
  %value = load i32, ptr %from
  %sum = add i32 %total, %value
  %out = getelementptr i32, ptr %p, i32 1
  %own = getelementptr i32, ptr %out, i32 -1
  br i1 %is.first, label %loop, label %exit
exit:
  store i32 %sum, ptr %out
  ret void
}
