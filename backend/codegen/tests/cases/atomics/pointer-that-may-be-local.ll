; check: isspacep.local
; launch: [[arg]]
; launch: type = "u32"
; launch: buffer = [10, 0]
; launch: expect = [15, 6]
define void @bump(ptr %cell) noinline {
entry:
  br label %loop
loop:
  %count = phi i32 [0, %entry], [%next, %loop]
  %old = atomicrmw add ptr %cell, i32 1 monotonic
  %next = add i32 %count, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @k(ptr %out) {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @bump(ptr %slot)
  call void @bump(ptr %out)
  %sum = load i32, ptr %slot
  %second = getelementptr i32, ptr %out, i32 1
  store i32 %sum, ptr %second
  ret void
}
