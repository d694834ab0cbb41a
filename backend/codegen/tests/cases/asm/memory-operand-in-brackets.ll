; not: [[
define i32 @f(ptr addrspace(1) %p) {
  %r = call i32 asm "ld.global.u32 $0, [$1];", "=r,*m"(ptr addrspace(1) elementtype(i32) %p)
  ret i32 %r
}
