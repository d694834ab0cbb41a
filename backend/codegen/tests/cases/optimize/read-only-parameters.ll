; Only a pointer that is both `noalias` and `readonly` may use the cache that does not see writes.
; check: ld.global.nc.b32
; check: ld.global.u16
; check: ld.global.u8
; check: ld.volatile.global.b64
define ptx_kernel void @k(ptr noalias readonly %both, ptr readonly %aliased, ptr noalias %written, ptr %out) {
  %a = load i32, ptr %both
  %b = load i16, ptr %aliased
  %c = load i8, ptr %written
  %d = load volatile i64, ptr %both
  store volatile i32 %a, ptr %out
  store volatile i16 %b, ptr %out
  store volatile i8 %c, ptr %out
  ret void
}
