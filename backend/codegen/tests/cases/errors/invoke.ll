declare void @g()

define void @f() personality ptr @g {
  invoke void @g() to label %done unwind label %caught ; error: PTX cannot express `invoke`
done:
  ret void
caught:
  %exception = landingpad {ptr, i32} cleanup
  ret void
}
