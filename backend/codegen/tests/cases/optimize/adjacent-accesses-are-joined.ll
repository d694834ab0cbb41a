; check: ld.global.v4.b32
; check: st.global.v4.b32
; launch: arg = [
; launch:   { type = "u32", buffer = [1, 2, 3, 4] },
; launch:   { type = "u32", zeros = 4, expect = [2, 3, 4, 1] },
; launch: ]
define ptx_kernel void @k(ptr noalias %in, ptr %out) {
  %from0 = getelementptr i32, ptr %in, i32 0
  %v0 = load i32, ptr %from0, align 16
  %to0 = getelementptr i32, ptr %out, i32 3
  store i32 %v0, ptr %to0, align 4
  %from1 = getelementptr i32, ptr %in, i32 1
  %v1 = load i32, ptr %from1, align 4
  %to1 = getelementptr i32, ptr %out, i32 0
  store i32 %v1, ptr %to1, align 16
  %from2 = getelementptr i32, ptr %in, i32 2
  %v2 = load float, ptr %from2, align 4
  %to2 = getelementptr i32, ptr %out, i32 1
  store float %v2, ptr %to2, align 4
  %from3 = getelementptr i32, ptr %in, i32 3
  %v3 = load i32, ptr %from3, align 4
  %to3 = getelementptr i32, ptr %out, i32 2
  store i32 %v3, ptr %to3, align 4
  ret void
}
