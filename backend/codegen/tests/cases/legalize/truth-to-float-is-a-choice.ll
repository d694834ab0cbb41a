; not: cvt.rn
; launch: arg = [
; launch:   { type = "f32", buffer = [9.0, 9.0, 9.0], expect = [1.0, -1.0, 0.0] },
; launch:   { type = "u32", value = 1 },
; launch: ]
define ptx_kernel void @k(ptr %out, i32 %n) {
  %yes = icmp ne i32 %n, 0
  %no = icmp eq i32 %n, 0
  %one = uitofp i1 %yes to float
  store float %one, ptr %out
  %minus.one = sitofp i1 %yes to float
  %second = getelementptr float, ptr %out, i32 1
  store float %minus.one, ptr %second
  %zero = sitofp i1 %no to float
  %third = getelementptr float, ptr %out, i32 2
  store float %zero, ptr %third
  ret void
}
