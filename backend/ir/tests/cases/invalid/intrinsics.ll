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
