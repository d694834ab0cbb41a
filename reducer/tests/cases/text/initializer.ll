; keep: half 0xH3C01
; keep: addrspace(4)
%entry = type { i8, [3 x half], ptr }
@names = constant [2 x ptr] [ptr @names, ptr null]
@table = internal addrspace(4) constant [2 x %entry] [%entry zeroinitializer, %entry { i8 7, [3 x half] [half 2.0, half 0xH3C01, half 3.0], ptr @names }], align 8
@other = alias ptr, ptr @names
