; keep: landingpad
; keep: fdiv
target triple = "x86_64-pc-linux-gnu"
$guard = comdat any
@type = external constant ptr
@message = private unnamed_addr constant [4 x i8] c"bad\00", align 1
declare i32 @__gxx_personality_v0(...)
declare noundef i32 @may_throw(ptr noundef, i32)

define linkonce_odr dso_local void @guard(ptr noundef nonnull %this) unnamed_addr nounwind comdat align 2 {
  store i8 0, ptr %this
  ret void
}

define dso_local double @run(i32 %n, double %x) uwtable personality ptr @__gxx_personality_v0 {
entry:
  %slot = alloca i8
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  %step = invoke noundef i32 @may_throw(ptr noundef @message, i32 %i) to label %again unwind label %pad
again:
  %next = add nsw i32 %i, %step
  switch i32 %next, label %loop [ i32 7, label %done
                                  i32 9, label %done ]
pad:
  %exception = landingpad { ptr, i32 } cleanup catch ptr @type
  call void @guard(ptr %slot)
  %half = fdiv fast double %x, 2.0
  %small = fcmp olt double %half, 1.0
  br i1 %small, label %done, label %rethrow
rethrow:
  resume { ptr, i32 } %exception
done:
  %result = phi double [ %x, %again ], [ %x, %again ], [ %half, %pad ]
  ret double %result
}
