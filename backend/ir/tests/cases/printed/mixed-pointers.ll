; reader: opt-22
; From LLVM 17 on, a pointee means nothing, even where it is wrong.
@g = global i32 0
define float @f(i32* %p) {
  %x = load float, i32* %p
  store i8 1, i8* @g
  ret float %x
}
