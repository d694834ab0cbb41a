; The lane of a thread never changes. The clock does, though its assembly claims to be as pure.
; count: 1 %laneid
; count: 2 %clock
define i32 @f() {
  %lane = call i32 asm "mov.u32 $0, %laneid;", "=r"() convergent memory(none)
  %start = call i32 asm "mov.u32 $0, %clock;", "=r"() convergent memory(none)
  %again = call i32 asm "mov.u32 $0, %laneid;", "=r"() convergent memory(none)
  %end = call i32 asm "mov.u32 $0, %clock;", "=r"() convergent memory(none)
  %product = mul i32 %lane, %again
  %time = sub i32 %end, %start
  %sum = add i32 %product, %time
  ret i32 %sum
}
