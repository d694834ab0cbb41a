; LLVM 3.2 syntax. The built-in that case.ll calls, written as inline PTX.
target datalayout = "e-p:64:64-i64:64:64-f64:64:64-n1:8:16:32:64"
target triple = "ptx64-unknown-unknown"

define ptx_device i32 @_Z12__iAtomicCASPiii(i32* %word, i32 %expected, i32 %wanted) nounwind alwaysinline {
entry:
  %old = call i32 asm sideeffect "{ .reg .u64 g;\0A\09cvta.to.global.u64 g, $1;\0A\09atom.global.cas.b32 $0, [g], $2, $3; }", "=r,l,r,r,~{memory}"(i32* %word, i32 %expected, i32 %wanted) nounwind
  ret i32 %old
}
