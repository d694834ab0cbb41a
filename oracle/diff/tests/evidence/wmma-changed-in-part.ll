;; Only one register of a fragment is changed, and it is not known which elements that holds.
; launch: block = 32
; launch: arg = [{ type = "u32", buffer = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64] }, { type = "u32", zeros = 64 }]
; inconclusive: own -mcpu=sm_80
; says: layout of a `wmma` fragment
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %fragment = call {i32, i32} @llvm.nvvm.wmma.m8n8k32.load.c.row.s32.p0(ptr %in)
  %first = extractvalue {i32, i32} %fragment, 0
  %second = extractvalue {i32, i32} %fragment, 1
  call void @llvm.nvvm.wmma.m8n8k32.store.d.row.s32.p0(ptr %out, i32 %first, i32 0)
  ret void
}
