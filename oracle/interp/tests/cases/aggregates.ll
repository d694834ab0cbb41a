; Vectors, aggregates, constant expressions and initialisers.

%node = type { ptr, i32 }

@ring = global %node { ptr @other, i32 1 }
@other = global %node { ptr @ring, i32 2 }
@alias = alias %node, ptr @other
@table = addrspace(4) constant { i1, <3 x i16>, [2 x half], <4 x i2> } { i1 true, <3 x i16> <i16 1, i16 2, i16 3>, [2 x half] [half 1.5, half undef], <4 x i2> <i2 1, i2 0, i2 -1, i2 1> }
@inside = global i64 add (i64 ptrtoint (ptr @ring to i64), i64 8)

define ptx_kernel void @vectors(ptr %p) {
  %index = load i8, ptr %p
  %two = add i8 %index, 2
  %got = extractelement <3 x i16> <i16 5, i16 6, i16 7>, i8 %two  ; = 7
  %beyond = extractelement <2 x i16> <i16 5, i16 6>, i8 %two  ; = poison
  %put = insertelement <3 x i16> zeroinitializer, i16 9, i8 %two  ; = {0, 0, 9}
  %mixed = shufflevector <3 x i16> %put, <3 x i16> splat (i16 4), <4 x i32> <i32 2, i32 3, i32 poison, i32 0>  ; = {9, 4, poison, 0}
  %words = bitcast <4 x i16> %mixed to <2 x i32>  ; = {262153, poison}
  %bits = bitcast i4 6 to <4 x i1>  ; = {false, true, true, false}
  %odd = bitcast <2 x i12> <i12 291, i12 1110> to <3 x i8>  ; = {35, 97, 69}
  %chosen = select <4 x i1> %bits, <4 x i16> zeroinitializer, <4 x i16> %mixed  ; = {9, 0, 0, 0}
  %pointers = getelementptr i16, ptr %p, <4 x i32> <i32 3, i32 2, i32 1000, i32 0>
  call void @llvm.masked.scatter.v4i16.v4p0(<4 x i16> <i16 1, i16 2, i16 3, i16 4>, <4 x ptr> %pointers, <4 x i1> <i1 1, i1 1, i1 0, i1 1>)
  %masked = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr %p, i32 2, <4 x i1> %bits, <4 x i16> splat (i16 -1))  ; = {-1, 0, 2, -1}
  %expanded = call <4 x i16> @llvm.masked.expandload.v4i16(ptr %p, <4 x i1> %bits, <4 x i16> splat (i16 -1))  ; = {-1, 4, 0, -1}
  ret void
}

define ptx_kernel void @members(ptr %p) {
  %made = insertvalue { i8, {}, [2 x { i1, i64 }] } zeroinitializer, i64 7, 2, 1, 1  ; = {0, false, 0, false, 7}
  store { i8, {}, [2 x { i1, i64 }] } %made, ptr %p
  %last = getelementptr i8, ptr %p, i32 32
  %found = load i64, ptr %last  ; = 7
  %packed = load <{ i8, i16 }>, ptr %last  ; = {7, 0}
  ret void
}

define ptx_kernel void @initialisers() {  ; 32-bit
  %next = load ptr, ptr @alias
  %round = load ptr, ptr %next
  %same = icmp eq ptr %round, @other  ; = true
  %all = load { i1, <3 x i16>, [2 x half], <4 x i2> }, ptr addrspace(4) @table  ; = {true, 1, 2, 3, 1.5, undef, 1, 0, -1, 1}
  %second = load i16, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(4) @table to ptr), i32 10)  ; = 2
  ret void
}

define ptx_kernel void @addresses_in_initialisers() {
  %number = load i64, ptr @inside
  %pointer = inttoptr i64 %number to ptr
  %value = load i32, ptr %pointer  ; = 1
  ret void
}

; The first vector ends where the second starts, and yet they are two.
define ptx_kernel void @packed_vectors_side_by_side() {
  %slot = alloca i16
  store i16 u0x1d01, ptr %slot
  %both = load { <8 x i1>, <2 x i3> }, ptr %slot
  %second = extractvalue { <8 x i1>, <2 x i3> } %both, 1  ; = {-3, 3}
  ret void
}
