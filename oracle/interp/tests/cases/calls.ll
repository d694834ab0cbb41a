; Lanes part at indirect calls, recurse to different depths, and swap values through phis.

@steps = constant [2 x ptr] [ptr @factorial, ptr @fibonacci]

define internal i32 @factorial(i32 %n) {
entry:
  %slot = alloca i32
  store i32 %n, ptr %slot
  %done = icmp eq i32 %n, 0
  br i1 %done, label %one, label %deeper
one:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %kept = load i32, ptr %slot
  %product = mul i32 %rest, %kept
  ret i32 %product
}

define internal i32 @fibonacci(i32 %n) {
entry:
  br label %loop
loop:
  %b = phi i32 [ 1, %entry ], [ %sum, %loop ]
  %a = phi i32 [ 0, %entry ], [ %b, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = add i32 %a, %b
  %next = add i32 %count, 1
  %again = icmp ult i32 %count, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %a
}

define internal i32 @spoil(ptr byval({ i32, i32 }) %pair, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %small = va_arg ptr %list, i32
  %large = va_arg ptr %list, double
  %whole = fptosi double %large to i32
  %first = load i32, ptr %pair
  store i32 0, ptr %pair
  %extra = add i32 %small, %whole
  %sum = add i32 %first, %extra
  ret i32 %sum
}

define ptx_kernel void @calls(ptr byval({ i32, i32 }) %pair, ptr %out, ptr %sums) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %odd = and i32 %thread, 1
  %entry = getelementptr ptr, ptr @steps, i32 %odd
  %function = load ptr, ptr %entry
  %result = call i32 %function(i32 %thread)
  %mark = call ptr @llvm.stacksave.p0()
  %count = add i32 %thread, 1
  %array = alloca i32, i32 %count
  %last = getelementptr inbounds i32, ptr %array, i32 %thread
  store i32 %result, ptr %last
  %heap = call ptr @malloc(i64 4)
  call void @llvm.memcpy.p0.p0.i32(ptr %heap, ptr %last, i32 4, i1 false)
  call void @llvm.stackrestore.p0(ptr %mark)
  %copied = load i32, ptr %heap
  call void @free(ptr %heap)
  %slot = getelementptr i32, ptr %out, i32 %thread
  store i32 %copied, ptr %slot
  %once = call i32 (ptr, ...) @spoil(ptr byval({ i32, i32 }) %pair, i32 %thread, double 10.0)
  %twice = call i32 (ptr, ...) @spoil(ptr byval({ i32, i32 }) %pair, i32 %once, double 0.0)
  %total = getelementptr i32, ptr %sums, i32 %thread
  store i32 %twice, ptr %total
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
