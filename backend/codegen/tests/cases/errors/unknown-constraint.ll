define void @f(i32 %x) {
  call void asm sideeffect "", "{eax}"(i32 %x) ; error: no constraint `{eax}`
  ret void
}
