%pair = type { i8, i8 }
@state = internal global %pair zeroinitializer
declare i32 @wanted(i32)
declare void @nowhere()
define i32 @hook() {
  ret i32 1
}
define internal void @external_there() {
  ret void
}
define i32 @main() {
  %x = call i32 @wanted(i32 1)
  ret i32 %x
}
; library
%pair = type { i32, i32 }
$wanted = comdat any
@state = internal global %pair { i32 1, i32 2 }
@unused_table = global i32 0
declare void @external_there()
define linkonce_odr hidden i32 @wanted(i32 %x) #0 comdat {
  %own = load i32, i32* getelementptr (%pair, %pair* @state, i32 0, i32 1), !hint !2
  %theirs = call i32 @hook()
  call void @external_there()
  ret i32 %own
}
define weak i32 @hook() {
  %x = load i32, i32* @unused_table
  ret i32 %x
}
define void @unused() {
  ret void
}
attributes #0 = { nounwind }
!nvvm.annotations = !{!0, !1}
!0 = !{i32 (i32)* @wanted, !"align", i32 65544}
!1 = !{void ()* @unused, !"kernel", i32 1}
!2 = !{void ()* @unused}
