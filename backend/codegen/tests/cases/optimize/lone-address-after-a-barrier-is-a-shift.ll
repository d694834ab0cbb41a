; The factor of `mul.wide` would stay in a register across the barrier.
; check: mul.wide.s32
; check: bar.sync
; check: cvt.s64.s32
; check: shl.b64
; launch: arg = [
; launch:   { type = "u32", buffer = [0, 5] },
; launch:   { type = "u32", buffer = [0, 0], expect = [0, 5] },
; launch:   { type = "i32", value = 1 },
; launch: ]
declare void @llvm.nvvm.barrier0()

define ptx_kernel void @k(ptr %in, ptr %out, i32 %i) {
  %from = getelementptr i32, ptr %in, i32 %i
  %value = load i32, ptr %from
  call void @llvm.nvvm.barrier0()
  %is.inside = icmp slt i32 %i, 2
  br i1 %is.inside, label %inside, label %end
inside:
  %to = getelementptr i32, ptr %out, i32 %i
  store i32 %value, ptr %to
  br label %end
end:
  ret void
}
