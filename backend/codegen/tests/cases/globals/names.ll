; check: a_$_b_0 = 1;
; check: a_$_b = 2;
; check: _$_WARP_SZ = 3;
; check: __unnamed = 4;
; check: call.uni param0, ($param0);
@a.b = global i32 1
@"a_$_b" = global i32 2
@WARP_SZ = global i32 3
@0 = global i32 4

declare void @param0(i32)

define void @f() {
  call void @param0(i32 1)
  ret void
}
