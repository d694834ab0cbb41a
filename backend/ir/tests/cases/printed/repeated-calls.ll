; Calls that start alike, and differ in what follows.
declare i32 @f(i32)
declare i32 @"f(i32"(i32)
declare i32 @print(ptr, ...)

define void @caller(i32 %x, i64 %y, ptr %p) {
  %a = call noundef i32 @f(i32 %x)
  %b = call noundef i32 @f(i32 noundef 1) nounwind
  %c = call noundef i32 @f(i64 %y)
  %d = call noundef i32 @f(i32 %x, i32 %x)
  %e = tail call noundef i32 @f(i32 %x) [ "tag"(i64 %y) ]
  %g = call i32 @f(i32 %x)
  %h = call i32 @"f(i32"(i32 %x)
  %i = call i32 @"f(i32"(i32 %x)
  %j = call i32 (ptr, ...) @print(ptr %p)
  %k = call i32 (ptr, ...) @print(ptr %p, i64 %y)
  %l = call i32 (ptr, ...) @print(ptr %p)
  %m = call i32 %p(ptr @f) %n = call i32 %p(ptr @f) %o = call i32 @f(i32 %n)
  ret void
}
