; Undef is tracked bit by bit, and what is frozen is arbitrary but no fault to use.

define ptx_kernel void @bits(ptr %out) {
  %slot = alloca i32
  store i8 7, ptr %slot
  %word = load i32, ptr %slot  ; = undef
  %low = and i32 %word, 255  ; = 7
  %cut = trunc i32 %word to i8  ; = 7
  %moved = shl i32 %word, 24  ; = 117440512
  %covered = or i32 %word, -256  ; = -249
  %differs = icmp eq i32 %word, 8  ; = false
  %may = icmp eq i32 %word, 7  ; = undef
  %none = mul i32 undef, 0  ; = 0
  store i32 %word, ptr %out  ; allows 0x7 0xffffff07 forbids 0x8
  ret void
}

define ptx_kernel void @frozen(ptr %a, ptr %b, ptr %c) {
entry:
  %any = freeze i32 poison  ; = 0 (arbitrary)
  %kept = freeze i32 5  ; = 5
  %even = shl i32 %any, 1
  store i32 %even, ptr %a  ; allows 0x0 0xfffffffe forbids 0x1
  %quotient = udiv i32 7, %any
  %negative = icmp slt i32 %any, 0
  br i1 %negative, label %other, label %join
other:
  br label %join
join:
  %which = phi i32 [ 1, %entry ], [ 2, %other ]
  store i32 %which, ptr %b  ; allows ?
  store i32 %kept, ptr %c  ; allows 0x5 forbids 0x6
  ret void
}

define ptx_kernel void @stores_under_a_frozen_condition(ptr %a, ptr %b) {  ; control taint
entry:
  store i32 1, ptr %a  ; allows 0x1 forbids 0x2
  %any = freeze i1 undef
  br i1 %any, label %other, label %join
other:
  store i32 2, ptr %b
  br label %join
join:
  %next = getelementptr i32, ptr %b, i32 1
  store i32 3, ptr %next  ; allows ?
  ret void
}

define internal i32 @choose(i1 %which) {
entry:
  %slot = alloca i32
  br i1 %which, label %one, label %two
one:
  store i32 1, ptr %slot
  ret i32 1
two:
  ret i32 2
}

define ptx_kernel void @open_branches_through_slots_and_calls(ptr %a, ptr %b, ptr %c) {
entry:
  %written = alloca i32
  %untouched = alloca i32
  store i32 1, ptr %written
  store i32 1, ptr %untouched
  %any = freeze i1 poison
  %chosen = call i32 @choose(i1 %any)
  store i32 %chosen, ptr %a  ; allows ?
  br i1 %any, label %other, label %join
other:
  %again = call i32 @choose(i1 true)
  store i32 %again, ptr %written
  br label %join
join:
  %first = load i32, ptr %written
  store i32 %first, ptr %b  ; allows ?
  %second = load i32, ptr %untouched
  store i32 %second, ptr %c  ; allows 0x1 forbids 0x2
  ret void
}

define ptx_kernel void @padding_and_lifetimes(ptr %a, ptr %b) {
  store {i8, i16} {i8 1, i16 2}, ptr %a
  %whole = load i32, ptr %a  ; = undef
  store <8 x i1> <i1 1, i1 poison, i1 1, i1 0, i1 0, i1 0, i1 0, i1 1>, ptr %b  ; allows 0x85 0x87 forbids 0x84
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  call void @llvm.lifetime.start.p0(ptr %slot)
  %fresh = load i32, ptr %slot  ; = undef
  store <2 x i16> <i16 3, i16 poison>, ptr %slot, align 4
  %copy = load i32, ptr %slot
  %field = trunc i32 %copy to i16  ; = 3 (arbitrary)
  ret void
}

define ptx_kernel void @addresses(ptr %a, ptr %b, ptr %c) {
  %slot = alloca [4 x i32], align 16
  %third = getelementptr inbounds i32, ptr %slot, i32 2
  %start = ptrtoint ptr %slot to i64
  %end = ptrtoint ptr %third to i64
  %distance = sub i64 %end, %start  ; = 8
  %aligned = and i64 %end, 15  ; = 8
  %before = icmp ult ptr %slot, %third  ; = true
  store i64 %start, ptr %a  ; allows 0x10 0x123456780 forbids 0x18
  store ptr %slot, ptr %b  ; allows ?
  store ptr null, ptr %c  ; allows 0x0 forbids 0x1
  %mark = call ptr @llvm.stacksave.p0()  ; = 0x1555556 (arbitrary)
  %past = getelementptr inbounds i32, ptr %slot, i32 5
  %beyond = icmp ugt ptr %past, %third  ; = true (arbitrary)
  %strided = getelementptr inbounds i32, ptr %a, i32 1000
  %ended = icmp ugt ptr %strided, %a  ; = true
  %offset = getelementptr inbounds i8, ptr null, i32 4  ; = poison
  %back = inttoptr i64 %end to ptr
  store i32 9, ptr %back
  %read = load i32, ptr %third  ; = 9
  ret void
}

; Compilers take the rest of the byte to be clear, so not even the extension of such a load is settled.
define ptx_kernel void @part_of_an_unset_byte() {
  %slot = alloca i8
  %bit = load i1, ptr %slot  ; = poison
  %word = zext i1 %bit to i32  ; = poison
  %byte = load i8, ptr %slot  ; = undef
  ret void
}

@gap = constant {i8, i16} {i8 1, i16 2}, align 4
@tail = constant i24 3, align 4
@cleared = constant {i8, i16} zeroinitializer, align 4

define ptx_kernel void @padding_of_initialisers(ptr %a, ptr %b, ptr %c) {
  %gap = load i32, ptr @gap
  store i32 %gap, ptr %a  ; allows 0x00020001 0x0002cd01 forbids 0x00030001 0x00020002
  %tail = load i32, ptr @tail
  store i32 %tail, ptr %b  ; allows 0x00000003 0xcd000003 forbids 0x00010003
  %cleared = load i32, ptr @cleared
  store i32 %cleared, ptr %c  ; allows 0x00000000 forbids 0x0000cd00
  ret void
}
