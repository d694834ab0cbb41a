; launch: arg = [{ type = "u32", zeros = 4, expect = [12, 0x04030201, 1, 0xfe] }]
define ptx_kernel void @k(ptr %out) {
  %tied = call i32 asm "add.s32 $0, $0, $2;", "=r,0,n"(i32 5, i32 7)
  %packed = call i32 asm "mov.b32 ${0:x}, $1;", "=r,r"(<4 x i8> <i8 1, i8 2, i8 3, i8 4>)
  %two = call {i1, i8} asm "setp.ne.b16 $0, $2, 0; not.b32 $1, 1;", "=b,=r,h,~{memory}"(i1 true)
  %flag = extractvalue {i1, i8} %two, 0
  %byte = extractvalue {i1, i8} %two, 1
  %wide.flag = zext i1 %flag to i32
  %wide.byte = zext i8 %byte to i32
  call void asm sideeffect "bra $$L${:uid}; trap; $$L${:uid}: st.v4.b32 [$0], {$1, $2, $3, $4};", "l,r,r,r,r"(
      ptr %out, i32 %tied, i32 %packed, i32 %wide.flag, i32 %wide.byte)
  ret void
}
