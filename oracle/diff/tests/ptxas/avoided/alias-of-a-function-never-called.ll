; ptxas can tell that no thread makes the call.
@other_name = alias void (ptr), ptr @rare

define void @rare(ptr %out) noinline {
  store i32 2, ptr %out
  ret void
}

define ptx_kernel void @k(ptr %out) {
entry:
  %zero = call i32 asm "mov.b32 $0, 0;", "=r"()
  %is_set = icmp ne i32 %zero, 0
  br i1 %is_set, label %never, label %done
never:
  call void @rare(ptr %out)
  br label %done
done:
  store volatile i32 1, ptr %out
  ret void
}
