; check: .callprototype (.param .b64 _) _ ()
declare i32 @callee(i32)

define i64 @f() {
  %r = call i64 @callee()
  ret i64 %r
}
