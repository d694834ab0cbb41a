; check: $L__BB0_1:
; check: mul.wide.s32
; check: st.global
; launch: arg = [
; launch:   { type = "i32", buffer = [9, 9, 9], expect = [2147483647, -2147483648, -2147483647] },
; launch:   { type = "i32", value = 2147483647 },
; launch:   { type = "i32", value = -2147483647 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %start, i32 %row) {
entry:
  %base = getelementptr i32, ptr %p, i64 0
  br label %loop
loop:
  %i = phi i32 [%start, %entry], [%next, %loop]
  %sum = add  i32 %i, %row
  %index = sext i32 %sum to i64
  %address = getelementptr i32, ptr %base, i64 %index
  store i32 %i, ptr %address
  %next = add  i32 %i, 1
  %again = icmp ne i32 %next, -2147483646
  br i1 %again, label %loop, label %end
end:
  ret void
}
