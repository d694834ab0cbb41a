; Each loop moves four words a round and stays rolled. The last word is left over, and lies in the way of both.
; count: 2 nounroll
; launch: arg = [
; launch:   { type = "u32", buffer = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24], expect = [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 23, 24, 21, 23, 24] },
; launch: ]
define ptx_kernel void @k(ptr %p) {
  %p.1 = getelementptr i32, ptr %p, i32 1
  %p.3 = getelementptr i32, ptr %p, i32 3
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %p.1, ptr align 4 %p, i64 84, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %p, ptr align 4 %p.3, i64 84, i1 false)
  ret void
}
