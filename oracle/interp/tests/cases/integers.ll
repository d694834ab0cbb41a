; Integers of each width, their flags, and the intrinsics on them.

define ptx_kernel void @flags() {
  %wraps = add i8 127, 1  ; = -128
  %nsw = add nsw i8 127, 1  ; = poison
  %nuw = add nuw i8 127, 1  ; = -128
  %borrow = sub nuw i33 0, 1  ; = poison
  %product = mul nsw i64 4294967296, 2147483648  ; = poison
  %least = mul nsw i64 4294967296, -2147483648  ; = -9223372036854775808
  %far = shl i7 1, 7  ; = poison
  %sign = shl nsw i32 1, 31  ; = poison
  %exact = ashr exact i16 -8, 3  ; = -1
  %inexact = sdiv exact i16 -9, 3  ; = -3
  %rest = udiv exact i16 10, 3  ; = poison
  %overlap = or disjoint i32 3, 2  ; = poison
  %nneg = zext nneg i8 -1 to i32  ; = poison
  %cut = trunc nsw i32 -128 to i8  ; = -128
  %lost = trunc nuw i32 256 to i8  ; = poison
  %signs = icmp samesign ult i8 -1, 1  ; = poison
  %bit = icmp slt i1 true, false  ; = true
  %spreads = and i8 %nsw, 0  ; = poison
  %unchosen = select i1 true, i8 1, i8 %nsw  ; = 1
  ret void
}

define ptx_kernel void @intrinsics() {
  %abs = call i8 @llvm.abs.i8(i8 -128, i1 false)  ; = -128
  %abs.poison = call i8 @llvm.abs.i8(i8 -128, i1 true)  ; = poison
  %zeros = call i24 @llvm.ctlz.i24(i24 0, i1 false)  ; = 24
  %zeros.poison = call i24 @llvm.cttz.i24(i24 0, i1 true)  ; = poison
  %funnel = call i12 @llvm.fshl.i12(i12 1, i12 2048, i12 13)  ; = 3
  %swapped = call i48 @llvm.bswap.i48(i48 258)  ; = 2203318222848
  %saturated = call <2 x i8> @llvm.sadd.sat.v2i8(<2 x i8> <i8 100, i8 -100>, <2 x i8> <i8 100, i8 -100>)  ; = {127, -128}
  %overflow = call {i16, i1} @llvm.umul.with.overflow.i16(i16 256, i16 257)  ; = {256, true}
  %order = call i2 @llvm.scmp.i2.i32(i32 -5, i32 3)  ; = -1
  %fixed = call i8 @llvm.smul.fix.i8(i8 24, i8 -40, i32 4)  ; = -60
  %total = call i8 @llvm.vector.reduce.add.v3i8(<3 x i8> <i8 100, i8 100, i8 100>)  ; = 44
  %greatest = call i8 @llvm.vector.reduce.umax.v3i8(<3 x i8> <i8 1, i8 -2, i8 3>)  ; = -2
  ret void
}

define ptx_kernel void @wide(ptr %out) {
  %square = mul i128 18446744073709551615, 18446744073709551615  ; = 0xfffffffffffffffe0000000000000001
  %high = lshr i128 %square, 60  ; = 0xfffffffffffffffe0
  %up = shl i65 3, 63  ; = 0x18000000000000000
  %filled = ashr i65 %up, 64  ; = 0x1ffffffffffffffff
  %quotient = sdiv i256 -1000000000000000000000000000000, 1000000000000000000000000000
  %low = trunc i256 %quotient to i32  ; = -1000
  %poison = add nuw i128 %square, %square  ; = poison
  %piece = trunc i128 %poison to i8  ; = poison
  %float = uitofp i128 %square to float  ; = inf
  %back = fptosi double 1.0e30 to i128  ; = 0xc9f2c9cd04675000000000000
  store i65 %up, ptr %out  ; allows 0x018000000000000000 0xff8000000000000000 forbids 0x008000000000000000
  %loaded = load i65, ptr %out  ; = 0x18000000000000000
  switch i128 %square, label %wrong [ i128 1, label %wrong  i128 -36893488147419103231, label %right ]
right:
  ret void
wrong:
  unreachable
}

define ptx_kernel void @nvvm() {
  %permuted = call i32 @llvm.nvvm.prmt(i32 u0x80332211, i32 u0x77665544, i32 u0xB740)  ; = -8961007
  %high = call i64 @llvm.nvvm.mulhi.ll(i64 -1, i64 2)  ; = -1
  %narrow = call i32 @llvm.nvvm.mul24.i(i32 u0x01FFFFFF, i32 3)  ; = -3
  %distance = call i32 @llvm.nvvm.sad.i(i32 -3, i32 4, i32 10)  ; = 17
  %dot = call i32 @llvm.nvvm.idp4a.s.u(i32 u0x01FF0102, i32 u0x0AFF0304, i32 1)  ; = -233
  %pairs = call i32 @llvm.nvvm.idp2a.s.s(i32 u0xFFFF0002, i32 u0x03040000, i1 true, i32 0)  ; = 5
  %old = call i32 @llvm.nvvm.clz.ll(i64 1)  ; = 63
  ret void
}

define ptx_kernel void @wide_ranges() {
  %inside = call range(i128 -1, 18446744073709551617) i128 @llvm.umax.i128(i128 18446744073709551616, i128 0)  ; = 0x10000000000000000
  %outside = call range(i128 0, 4) i128 @llvm.umax.i128(i128 18446744073709551616, i128 0)  ; = poison
  ret void
}
