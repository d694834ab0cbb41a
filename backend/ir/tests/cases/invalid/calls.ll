define void @f() {
  call void (i32) @f() ; error: wrong number of arguments
  ret void
}

define void @f() {
  call void (i32) @f(i8 1) ; error: an argument must be `i32`
  ret void
}

declare i32 @llvm.ctpop.i32(i32)
define void @f() {
  %x = call i8 @llvm.ctpop.i32(i32 1) ; error: a call to this intrinsic
  ret void
}

declare void @llvm.trap()
define void @f() {
  store ptr @llvm.trap, ptr null ; error: can only be called
  ret void
}

declare i8 @llvm.abs.i8(i8, i1 immarg)
define void @f(i1 %c) {
  %x = call i8 @llvm.abs.i8(i8 1, i1 %c) ; error: `immarg`
  ret void
}

define void @f() {
  %x = call i8 asm "", ""() ; error: each output constraint
  ret void
}

define void @f() {
  call void asm "", "r"() ; error: each input constraint
  ret void
}

define void @f() {
  %x = call i8 asm "", "r,=r"(i8 1) ; error: constraints go
  ret void
}

define void @f() {
  call void asm "", "*m"(ptr null) ; error: `elementtype`
  ret void
}

define void @f() {
  musttail call void @f() ; error: returned at once
  fence seq_cst
  ret void
}

define void @f() {
  call void @f(float zeroext 1.0) ; error: `zeroext` does not fit
  ret void
}

define void @f() {
  %x = call range(i8 0, 2) i32 @f() ; error: `range` does not fit
  ret void
}

declare void @f(i32 nonnull) ; error: `nonnull` does not fit

declare readonly ptr @f() ; error: does not fit a result

declare void @f(i8 zeroext signext) ; error: exclude each other

declare void @f(ptr byval(i8) sret(i8)) ; error: exclude each other

declare i8 @f(ptr returned) ; error: `returned`

declare void @f() optnone ; error: needs `noinline`

declare void @f(metadata) ; error: only an intrinsic

define void @f(ptr %p) {
  call void @llvm.lifetime.start.p0(ptr %p) ; error: only a stack slot
  ret void
}

define void @f() {
  %x = call i24 @llvm.bswap.i24(i24 1) ; error: even number of bytes
  ret void
}

define void @f(i1 %c) {
  %x = call i8 @llvm.ctlz.i8(i8 1, i1 %c) ; error: does not fit this intrinsic
  ret void
}

define void @f() {
  %x = call i8 @llvm.smin.i8(i8 1, i16 1) ; error: does not fit this intrinsic
  ret void
}

define void @f() {
  %x = call i8 @llvm.vector.reduce.add.i8(i8 1) ; error: does not fit this intrinsic
  ret void
}

declare i32 @llvm.ctpop.i32(i32)
define void @f() {
  %x = call i32 @llvm.ctpop.i32(i32 1)
  %y = call i32 @llvm.ctpop.i32(i8 1) ; error: a call to this intrinsic
  ret void
}

define void @f() {
  call void (i32) @f(i32 1)
  call void (i32) @f(i8 1) ; error: an argument must be `i32`
  ret void
}
