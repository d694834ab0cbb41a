; Every function here can be run and compared with no launch file.

%pair = type { i8, double }
%view = type { ptr, i64 }

@total = addrspace(1) global i64 0

define i1 @flags(i1 %a, i7 %b, <3 x i16> %c) {
  %lane = extractelement <3 x i16> %c, i32 2
  %wide = zext i7 %b to i16
  %less = icmp ult i16 %wide, %lane
  %both = xor i1 %a, %less
  ret i1 %both
}

define %pair @aggregate(%pair %p, ptr byval(%pair) %q) {
  %byte = load i8, ptr %q
  %changed = insertvalue %pair %p, i8 %byte, 0
  ret %pair %changed
}

define i32 @divides(i32 %a, i32 %b) {
  %quotient = sdiv i32 %a, %b
  ret i32 %quotient
}

define void @spaces(ptr addrspace(3) %shared, ptr addrspace(5) %local, ptr addrspace(1) %global) {
  %a = load half, ptr addrspace(5) %local
  %b = load half, ptr addrspace(1) %global
  %sum = fadd half %a, %b
  store half %sum, ptr addrspace(3) %shared
  ret void
}

define void @variable(i64 %x) {
  store i64 %x, ptr addrspace(1) @total
  ret void
}

define ptx_kernel void @far(ptr %data, i32 %stride) "nvvm.maxntid"="8" {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = mul i32 %id, %stride
  %cell = getelementptr [100 x float], ptr %data, i32 %row
  %old = load float, ptr %cell
  %new = fmul float %old, 3.0
  store float %new, ptr %cell
  ret void
}

define ptx_kernel void @pointer_in_struct(%view %view) {
  %data = extractvalue %view %view, 0
  %index = extractvalue %view %view, 1
  %cell = getelementptr i32, ptr %data, i64 %index
  %old = load i32, ptr %cell
  %new = add i32 %old, 1
  store i32 %new, ptr %cell
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define i32 @reaches_back(ptr %p) {
  %before = getelementptr i32, ptr %p, i64 -300
  %value = load i32, ptr %before
  ret i32 %value
}
