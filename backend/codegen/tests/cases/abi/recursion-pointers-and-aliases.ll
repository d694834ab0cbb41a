; check: .callprototype (.param .b32 _) _ (.param .b32 _)
; check: .alias other_name, factorial;
; launch: arg = [{ type = "u32", value = 1 }, { type = "u32", zeros = 1, expect = [720] }]
@table = addrspace(4) constant [2 x ptr] [ptr null, ptr @other_name]
@other_name = alias i32 (i32), ptr @factorial

define ptx_kernel void @k(i32 %which, ptr %out) {
  %at = getelementptr ptr, ptr addrspace(4) @table, i32 %which
  %callee = load ptr, ptr addrspace(4) %at
  %six = call i32 @other_name(i32 3)
  %result = call i32 %callee(i32 %six)
  store i32 %result, ptr %out
  ret void
}

define i32 @factorial(i32 %n) {
  %is.last = icmp eq i32 %n, 0
  br i1 %is.last, label %last, label %more
last:
  ret i32 1
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul i32 %n, %rest
  ret i32 %product
}
