; check: $L__BB0_1:
; check: st.global
; check: add.s64
; check: -8;
; launch: arg = [
; launch:   { type = "i32", buffer = [9, 9, 9, 9, 9, 9], expect = [9, -1, 9, 1, 9, 3] },
; launch:   { type = "i32", value = 3 },
; launch:   { type = "i32", value = 1 },
; launch: ]
define ptx_kernel void @k(ptr %p, i32 %start, i32 %row) {
entry:
  %base = getelementptr i32, ptr %p, i64 1
  br label %loop
loop:
  %i = phi i32 [%start, %entry], [%next, %loop]
  %sum = add nsw i32 %i, %row
  %index = sext i32 %sum to i64
  %address = getelementptr i32, ptr %base, i64 %index
  store i32 %i, ptr %address
  %next = add nsw i32 %i, -2
  %again = icmp ne i32 %next, -3
  br i1 %again, label %loop, label %end
end:
  ret void
}
