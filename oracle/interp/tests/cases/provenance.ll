; A pointer reaches only the object that it is based on.

define ptx_kernel void @into_another_slot(ptr %a) {
  %small = alloca [4 x i32]
  %large = alloca [64 x i32], align 8
  %far = getelementptr i32, ptr %small, i32 80
  store ptr %far, ptr %large
  %loaded = load ptr, ptr %large
  %value = load i32, ptr %loaded  ; ends: at byte 320 of an object of 16 bytes
  ret void
}

define ptx_kernel void @into_another_buffer(ptr %a, ptr %b) {
  %from = ptrtoint ptr %a to i64
  %to = ptrtoint ptr %b to i64
  %distance = sub i64 %to, %from
  %made = inttoptr i64 %to to ptr
  store i8 1, ptr %made
  %far = getelementptr i8, ptr %a, i64 %distance
  %global = addrspacecast ptr %far to ptr addrspace(1)
  store i8 1, ptr addrspace(1) %global  ; ends: which is byte 0 of argument 1
  ret void
}

define ptx_kernel void @out_and_back(ptr %a) {
  %small = alloca [4 x i32]
  %large = alloca [64 x i32], align 8
  %far = getelementptr i32, ptr %small, i32 80
  %back = getelementptr i32, ptr %far, i32 -77
  store i32 7, ptr %back
  %value = load i32, ptr %back  ; = 7
  store ptr %far, ptr %a  ; allows ?
  ret void
}

define ptx_kernel void @empty_slots_may_share_an_address() {
  %empty = alloca {}
  %one = alloca i32
  %other = alloca i32
  %open = icmp eq ptr %empty, %one  ; = false (arbitrary)
  %same = icmp eq ptr %empty, %empty  ; = true
  %apart = icmp eq ptr %one, %other  ; = false
  %end = getelementptr i32, ptr %one, i32 1
  %adjoins = icmp eq ptr %end, %other  ; = false (arbitrary)
  ret void
}

@0 = private constant [4 x i8] zeroinitializer, align 1

define ptx_kernel void @an_unnamed_variable_has_its_number() {
  %value = load i32, ptr @0, align 4  ; ends: of `@0`
  ret void
}

define internal void @take(i32 noundef %value) {
  ret void
}

define ptx_kernel void @undef_breaks_noundef() {
  %slot = alloca i32
  store i16 1, ptr %slot
  %half.set = load i32, ptr %slot
  %set = and i32 %half.set, 65535
  call void @take(i32 noundef %set)
  call void @take(i32 noundef %half.set)  ; ends: a `noundef` argument is undef
  ret void
}

; The pointer has the address of `%b`, and is based on `%a` alone.
define ptx_kernel void @strays_in_inline_ptx(ptr %a, ptr %b) {
  %from = ptrtoint ptr %a to i64
  %to = ptrtoint ptr %b to i64
  %distance = sub i64 %to, %from
  %stray = getelementptr i8, ptr %a, i64 %distance
  call void asm sideeffect "st.global.b32 [$0 + 4], 1;", "l"(ptr %stray)  ; ends: out of bounds
  ret void
}

define ptx_kernel void @comes_back_in_inline_ptx(ptr %a) {
  %before = getelementptr i8, ptr %a, i64 -16
  %old = call i32 asm sideeffect "atom.global.add.u32 $0, [$1 + 16], 1;", "=r,l"(ptr %before)  ; = 0
  ret void
}

define ptx_kernel void @strays_as_an_integer(ptr %a, ptr %b) {
  %from = ptrtoint ptr %a to i64
  %to = ptrtoint ptr %b to i64
  %distance = sub i64 %to, %from
  %stray = getelementptr i8, ptr %a, i64 %distance
  %start = ptrtoint ptr %stray to i64
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %index = zext i32 %thread to i64
  %address = add i64 %index, %start
  %pointer = inttoptr i64 %address to ptr
  store i8 1, ptr %pointer  ; ends: out of bounds
  ret void
}

; Both pointers contribute, so it is based on both.
define ptx_kernel void @integer_from_two_pointers(ptr %a, ptr %b) {
  %from = ptrtoint ptr %a to i64
  %to = ptrtoint ptr %b to i64
  %distance = sub i64 %to, %from
  %address = add i64 %from, %distance
  %pointer = inttoptr i64 %address to ptr
  store i8 1, ptr %pointer
  ret void
}

define ptx_kernel void @rounded_up_as_an_integer() {
  %slot = alloca [64 x i8], align 1
  %start = ptrtoint ptr %slot to i64
  %past = add i64 %start, 15
  %aligned = and i64 %past, -16
  %pointer = inttoptr i64 %aligned to ptr
  store i32 5, ptr %pointer
  %back = load i32, ptr %pointer  ; = 5
  ret void
}
