; Each kernel ends early, and says where and why.

@fixed = constant i32 1

define ptx_kernel void @division() {
  %q = udiv i32 1, 0  ; ends: division by zero
  ret void
}

define ptx_kernel void @wide_division() {
  %q = srem i65 -18446744073709551616, -1  ; ends: least value by -1
  ret void
}

define ptx_kernel void @division_by_undef() {
  %odd = or i32 undef, 1
  %fine = udiv i32 1, %odd
  %q = udiv i32 1, undef  ; ends: division by poison or undef
  ret void
}

define ptx_kernel void @wild_stack() {
  %mark = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %mark)
  call void @llvm.stackrestore.p0(ptr null)  ; ends: which no `stacksave` gave
  ret void
}

define ptx_kernel void @branch() {
  br i1 poison, label %next, label %next  ; ends: branch on poison
next:
  ret void
}

define ptx_kernel void @switch() {
  switch i8 undef, label %next []  ; ends: branch on undef
next:
  ret void
}

define ptx_kernel void @bounds(ptr %p) {
  %past = getelementptr inbounds i32, ptr %p, i32 65
  store i32 0, ptr %past  ; ends: out of bounds, at byte 260 of argument 0
  ret void
}

define ptx_kernel void @bounds_of_a_slot() {
  %slot = alloca i32
  %past = getelementptr inbounds i32, ptr %slot, i32 2
  %word = load i32, ptr %past  ; ends: out of bounds, at byte 8 of a stack slot
  ret void
}

define ptx_kernel void @poison_address(ptr %p) {
  %next = getelementptr i8, ptr %p, i32 1
  %in = getelementptr nuw i8, ptr %next, i32 -1
  %byte = load i8, ptr %in  ; ends: pointer that is poison
  ret void
}

define ptx_kernel void @alignment(ptr %p) {
  %odd = getelementptr i8, ptr %p, i32 4
  %fine = load <2 x i32>, ptr %odd, align 4
  %pair = load <2 x i32>, ptr %odd  ; ends: not aligned to 8
  ret void
}

define ptx_kernel void @wrong_space(ptr %p) {
  %constant = addrspacecast ptr %p to ptr addrspace(4)
  %word = load i32, ptr addrspace(4) %constant  ; ends: where there is no memory
  ret void
}

define ptx_kernel void @constant() {
  store i32 0, ptr @fixed  ; ends: read-only
  ret void
}

define internal ptr @dangling() {
  %slot = alloca i32
  ret ptr %slot
}

define ptx_kernel void @after_return() {
  %slot = call ptr @dangling()
  store i32 0, ptr %slot  ; ends: 4-byte store
  ret void
}

define ptx_kernel void @overlap(ptr %p) {
  %next = getelementptr i8, ptr %p, i32 1
  call void @llvm.memmove.p0.p0.i32(ptr %next, ptr %p, i32 2, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr %next, ptr %p, i32 2, i1 false)  ; ends: overlap
  ret void
}

define ptx_kernel void @assumption() {
  call void @llvm.assume(i1 false)  ; ends: of false
  ret void
}

define ptx_kernel void @promise(ptr %p) {
  %outside = load i8, ptr %p, !range !0  ; = poison
  %defined = load i8, ptr %p, !range !0, !noundef !{}  ; ends: is poison
  ret void
}

define internal i8 @read_parameter(ptr byval(i8) %copy) {
  %p = addrspacecast ptr %copy to ptr addrspace(101)
  %byte = load i8, ptr addrspace(101) %p
  ret i8 %byte
}

define ptx_kernel void @no_parameter(ptr %p) {
  %fine = call i8 @read_parameter(ptr byval(i8) %p)
  %q = addrspacecast ptr %p to ptr addrspace(101)
  %byte = load i8, ptr addrspace(101) %q  ; ends: pointer that is poison
  ret void
}

define ptx_kernel void @returns() noreturn {
  ret void  ; ends: `noreturn` function returns
}

define ptx_kernel void @no_function(ptr %p) {
  call void %p()  ; ends: where there is no function
  ret void
}

define internal void @forever() {
  call void @forever()  ; ends: calls nest deeper
  ret void
}

define ptx_kernel void @recursion() {
  call void @forever()
  ret void
}

define ptx_kernel void @loop() {
  br label %again
again:
  br label %again  ; ends: still running
}

@message = constant [6 x i8] c"n > 0\00"
@file = constant [5 x i8] c"a.cu\00"

define ptx_kernel void @assertion() {
  call void @__assertfail(ptr @message, ptr @file, i32 7, ptr null, i64 1)  ; ends: assertion `n > 0` failed at a.cu:7
  unreachable
}

define ptx_kernel void @only_when_reached() {
  br i1 false, label %never, label %next
never:
  call void @elsewhere()
  br label %next
next:
  call void @llvm.debugtrap()  ; ends: not modelled: the intrinsic `llvm.debugtrap`
  ret void
}

define ptx_kernel void @wrong_operands() {
  %sum = call float @llvm.nvvm.add.rn.f(float 1.0)  ; ends: not modelled: this form of
  ret void
}

define void @takes_a_copy(ptr byval(i32) %copy) {
  ret void
}

@other_name = alias void (ptr), ptr @takes_a_copy

define ptx_kernel void @alias_without_byval(ptr %p) {
  call void @other_name(ptr byval(i32) %p)
  call void @other_name(ptr %p)  ; ends: differs from it in `byval`
  ret void
}

define ptx_kernel void @pointer_without_byval(ptr %p) {
  %callee = select i1 true, ptr @takes_a_copy, ptr null
  call void %callee(ptr %p)  ; ends: differs from it in `byval`
  ret void
}

define void @takes_extended(i8 signext %narrow) {
  ret void
}

define ptx_kernel void @pointer_without_signext() {
  %callee = select i1 true, ptr @takes_extended, ptr null
  call void %callee(i8 noundef signext 1)
  call void %callee(i8 1)  ; ends: differs from it in `signext`
  ret void
}

declare void @elsewhere()
declare void @__assertfail(ptr, ptr, i32, ptr, i64)

!0 = !{i8 1, i8 5}

@empty = internal addrspace(3) global [0 x i32] undef

define ptx_kernel void @only_a_declaration_is_dynamic_shared_memory() {
  store i32 1, ptr addrspace(3) @empty  ; ends: of `empty`, which has 0 bytes
  ret void
}
