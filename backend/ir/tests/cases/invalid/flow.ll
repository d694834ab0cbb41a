define void @f() {
  %x = add i32 %x, 1 ; error: before its use
  ret void
}

define void @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = add i32 1, 1
  br label %b
b:
  %y = add i32 %x, 1 ; error: before its use
  ret void
}

define void @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = add i32 1, 1
  br label %b
b:
  %y = phi i32 [ %x, %0 ], [ 1, %a ] ; error: before its use
  ret void
}

define void @f(i1 %c) {
  br i1 %c, label %a, label %a
a:
  %x = phi i32 [ 1, %0 ] ; error: one entry for each edge
  ret void
}

define void @f(i1 %c) {
  br i1 %c, label %a, label %a
a:
  %x = phi i32 [ 1, %0 ], [ 2, %0 ] ; error: must be equal
  ret void
}

define void @f() {
  br label %a
a:
  %x = add i32 1, 1
  %y = phi i32 [ 1, %0 ] ; error: only phis
  ret void
}

define void @f() {
entry:
  br label %entry ; error: the entry block
}

define void @f() {
  br i8 1, label %a, label %a ; error: the condition
a:
  ret void
}

define void @f() {
  switch i8 0, label %a [ i8 1, label %a i8 1, label %a ] ; error: must differ
a:
  ret void
}

define void @f() {
  switch i8 0, label %a [ i16 1, label %a ] ; error: each case
a:
  ret void
}

!0 = !{!"branch_weights", i32 1}
define void @f(i1 %c) {
  br i1 %c, label %a, label %a, !prof !0 ; error: `!prof`
a:
  ret void
}

define void @f() {
  resume i32 0 ; error: needs a personality
}

declare i32 @p(...)
declare i32 @g()
define void @f() personality ptr @p {
  %x = invoke i32 @g() to label %a unwind label %a ; error: must lead to a pad
a:
  ret void
}

declare i32 @p(...)
declare i32 @g()
define void @f() personality ptr @p {
  br label %a ; error: must lead to a pad
a:
  %e = landingpad i32 cleanup
  ret void
}

declare i32 @p(...)
declare i32 @g()
define void @f() personality ptr @p {
  %x = invoke i32 @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad i32 cleanup
  resume i32 %x ; error: before its use
}

declare i32 @p(...)
declare i32 @g()
define void @f() personality ptr @p {
  %x = invoke i32 @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad i32 ; error: must clean up
  ret void
}
