; launch: block = [2, 1, 1]
; launch: [[arg]]
; launch: type = "u32"
; launch: buffer = [0, 0]
; launch: expect = [21, 20]
define ptx_kernel void @k(ptr %out) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %shuffled = call {i32, i1} @llvm.nvvm.shfl.sync.i32(i32 3, i32 3, i32 %tid, i32 1, i32 31)
  %other = extractvalue {i32, i1} %shuffled, 0
  %odd = trunc i32 %tid to i1
  %voted = call {i32, i1} @llvm.nvvm.vote.sync(i32 3, i32 3, i1 %odd)
  %ballot = extractvalue {i32, i1} %voted, 0
  %tens = mul i32 %ballot, 10
  %sum = add i32 %tens, %other
  %cell = getelementptr i32, ptr %out, i32 %tid
  store i32 %sum, ptr %cell
  ret void
}
