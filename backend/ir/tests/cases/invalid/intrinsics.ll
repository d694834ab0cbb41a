define void @f(i32 %n) {
  %r = call i64 @llvm.is.fpclass.f32(float 1.0, i32 128) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i1 @llvm.is.fpclass.v2f32(<2 x float> poison, i32 128) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i1 @llvm.is.fpclass.f32(float 1.0, i32 %n) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call { i32, i32 } @llvm.sadd.with.overflow.i32(i32 %n, i32 %n) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call <2 x i8> @llvm.scmp.v2i8.i32(i32 %n, i32 %n) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call { float, float } @llvm.frexp.f32.i32(float 1.0) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call { float, double } @llvm.modf.f32(float 1.0) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i64 @llvm.smul.fix.i32(i32 %n, i32 %n, i32 2) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i32 @llvm.smul.fix.i32(i32 %n, i32 %n, i32 %n) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i64 @llvm.expect.i32(i32 %n, i32 1) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i64 @llvm.ptrmask.p0.i64(ptr null, i64 1) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call <4 x i8> @llvm.vector.reverse.v2i8(<2 x i8> poison) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr null, i64 0, i64 4, i1 false) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  call void @llvm.memset.p0.i64(ptr null, i32 %n, i64 4, i1 false) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr null, <4 x i1> poison, <2 x i32> poison) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> poison, ptr null, <2 x i1> poison) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call <2 x i32> @llvm.vector.interleave2.v2i32(<2 x i32> poison, <2 x i32> poison) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call { <2 x i8>, <2 x i8> } @llvm.vector.deinterleave2.v2i8(<2 x i8> poison) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call <2 x i8> @llvm.vector.extract.v2i8.v4i8(<4 x i8> poison, i64 4) ; error: must lie within the vector
  ret void
}

define void @f(i32 %n) {
  %r = call i32 @llvm.smin.anything(i32 %n) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i32 @llvm.va_start.p0(ptr null) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call i32 @llvm.fake.use(i32 %n) ; error: does not fit this intrinsic
  ret void
}

define void @f(i32 %n) {
  %r = call float @llvm.experimental.constrained.fadd.f32(float 1.0, i32 %n, metadata !"round.dynamic", metadata !"fpexcept.strict") ; error: the second operand must be `float`
  ret void
}
