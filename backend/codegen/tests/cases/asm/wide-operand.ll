; check: .version 8.3
; check: mov.b128 %rq
define i128 @f(i128 %x) {
  %y = call i128 asm "mov.b128 $0, $1;", "=q,q"(i128 %x)
  ret i128 %y
}
