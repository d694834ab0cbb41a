;; Which elements a lane holds is not fixed, so neither is what it stores by itself.
; launch: block = 32
; launch: arg = [{ type = "u32", buffer = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64] }, { type = "u32", zeros = 64 }]
; inconclusive: own -mcpu=sm_80
; says: layout of a `wmma` fragment
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %fragment = call {i32, i32} @llvm.nvvm.wmma.m8n8k32.load.c.row.s32.p0(ptr %in)
  %first = extractvalue {i32, i32} %fragment, 0
  %second = extractvalue {i32, i32} %fragment, 1
  %slot = getelementptr i32, ptr %out, i32 %lane
  store i32 %first, ptr %slot
  ret void
}
