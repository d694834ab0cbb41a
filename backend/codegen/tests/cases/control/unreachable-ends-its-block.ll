; check: .noreturn
; check: call.uni fail, (); } exit;
declare void @fail() noreturn

define void @f() {
  call void @fail()
  unreachable
}
