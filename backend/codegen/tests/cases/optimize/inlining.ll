; The callee writes to its `byval` parameter, which must stay its own copy.
; check: call.uni (retval0), kept
; not: bump
; not: .local
; launch: arg = [
; launch:   { type = "u32", buffer = [40, 0], expect = [40, 83] },
; launch: ]
define internal i32 @bump(ptr byval(i32) align 4 %copy, i1 %twice) {
  %old = load i32, ptr %copy
  %new = add i32 %old, 1
  store i32 %new, ptr %copy
  br i1 %twice, label %more, label %done
more:
  %newer = add i32 %new, 1
  ret i32 %newer
done:
  ret i32 %new
}
define internal i32 @kept(i32 %x) noinline {
  ret i32 %x
}
define ptx_kernel void @k(ptr %p) {
  %once = call i32 @bump(ptr byval(i32) align 4 %p, i1 false)
  %twice = call i32 @bump(ptr byval(i32) align 4 %p, i1 true)
  %sum = add i32 %once, %twice
  %result = call i32 @kept(i32 %sum)
  %p.1 = getelementptr i32, ptr %p, i32 1
  store i32 %result, ptr %p.1
  ret void
}
