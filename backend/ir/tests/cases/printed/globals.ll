; reader: opt-22
source_filename = "na\C3\AFve\FF.c"
target triple = "x86_64-pc-linux-gnu"
module asm ".globl x"

$shared = comdat any
$f = comdat largest
%node = type { ptr, %hidden }
%hidden = type { [0 x i8] }
%unknown = type opaque
%word = type i64

@0 = private unnamed_addr constant [4 x i8] c"a\\\22\00", align 1
@"1st" = internal thread_local(initialexec) addrspace(3) externally_initialized global %node { ptr @1, %hidden zeroinitializer }
@1 = weak_odr hidden global %word 1, section "data", partition "p", code_model "small", comdat($shared), align 8, !kind !0 #0
@elsewhere = external dso_local global %unknown
@floats = global <{ half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 }> <{ half 1.0, bfloat 0xR7FC1, float 0x36A0000000000000,
  double 1.0e300, x86_fp80 0xK3FFFC000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001 }>
@offset = global i32 trunc (i64 sub (i64 ptrtoint (ptr @0 to i64), i64 ptrtoint (ptr dso_local_equivalent @f to i64)) to i32)
@inside = global ptr getelementptr inbounds inrange(-1, 3) ([4 x i8], ptr @0, i32 0, i32 1)
@generic = global ptr addrspacecast (ptr addrspace(3) @"1st" to ptr)
@second = alias i8, getelementptr (i8, ptr @0, i64 1)
@chosen = ifunc void (), ptr @resolve
@llvm.used = appending global [1 x ptr] [ptr @f], section "llvm.metadata"

define linkonce_odr protected cc 10 void @f(ptr byval(%node) align 8 %n, ptr captures(address, read_provenance) dereferenceable(4) %p)
    local_unnamed_addr #1 section "text" comdat align 32 gc "shadow-stack" prefix i32 7 !kind !0 {
  ret void
}
define ptr @resolve() alignstack(16) "key"="a \22value\22" {
  ret ptr @f
}
declare !kind !1 extern_weak nofpclass(nan inf) float @weak(target("spirv.Image", float, 1), <vscale x 2 x i32>, ...)

attributes #0 = { "bss-section"="b" }
attributes #1 = { memory(read,  argmem:  readwrite) uwtable(sync) alignstack=8 }
!llvm.ident = !{!1}
!odd\20name = !{}
!0 = distinct !{!0, null, !{!"inline"}, ptr @1, float 2.0}
!1 = !{!"text"}
