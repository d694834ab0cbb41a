; Needs LLVM 24.
; sin(log(x)) by two plain series, in the intrinsics and the spelling that LLVM 24 gives to the maths of libdevice.
target triple = "nvptx64-nvidia-cuda"

declare double @llvm.nvvm.fma.f64(double, double, double, i32 immarg range(i32 0, 4))
declare double @llvm.nvvm.fmul.f64(double, double, i32 immarg range(i32 0, 4))
declare double @llvm.nvvm.fadd.f64(double, double, i32 immarg range(i32 0, 4))

; With x = m * 2^e and s = (m - 1) / (m + 1), it is e * log(2) + 2 * (s + s^3 / 3 + s^5 / 5 + …).
define internal double @log_of(double %x) {
entry:
  %high = call i32 @llvm.nvvm.d2i.hi(double %x)
  %low = call i32 @llvm.nvvm.d2i.lo(double %x)
  %biased = lshr i32 %high, 20
  %exponent = sub i32 %biased, 1023
  %fraction = and i32 %high, u0xfffff
  %top = or disjoint i32 %fraction, u0x3ff00000
  %m = call double @llvm.nvvm.lohi.i2d(i32 %low, i32 %top)
  %above = call double @llvm.nvvm.fadd.f64(double %m, double -1.0, /* rnd=rn */ i32 1)
  %below = call double @llvm.nvvm.fadd.f64(double %m, double 1.0, /* rnd=rn */ i32 1)
  %s = fdiv double %above, %below
  %square = call double @llvm.nvvm.fmul.f64(double %s, double %s, /* rnd=rn */ i32 1)
  br label %term
term:
  %n = phi double [ 35.0, %entry ], [ %n.next, %term ]
  %sum = phi double [ 0.0, %entry ], [ %sum.next, %term ]
  %weight = fdiv double 2.0, %n
  %sum.next = call double @llvm.nvvm.fma.f64(double %sum, double %square, double %weight, /* rnd=rn */ i32 1)
  %n.next = fsub double %n, 2.0
  %more = fcmp ogt double %n.next, 0.0
  br i1 %more, label %term, label %done
done:
  %of.m = call double @llvm.nvvm.fmul.f64(double %sum.next, double %s, /* rnd=rn */ i32 1)
  %e = sitofp i32 %exponent to double
  %log = call double @llvm.nvvm.fma.f64(double %e, double f0x3FE62E42FEFA39EF, double %of.m, /* rnd=rn */ i32 1)
  ret double %log
}

; With y = k * pi + r, it is (-1)^k * r * (1 - r^2 / (2 * 3) * (1 - r^2 / (4 * 5) * …)).
define internal double @sine_of(double %y) {
entry:
  %turns = call double @llvm.nvvm.fmul.f64(double %y, double f0x3FD45F306DC9C883, /* rnd=rn */ i32 1)
  %k = call i32 @llvm.nvvm.d2i.rn(double %turns)
  %whole = sitofp i32 %k to double
  %r = call double @llvm.nvvm.fma.f64(double %whole, double f0xC00921FB54442D18, double %y, /* rnd=rn */ i32 1)
  %size = call double @llvm.nvvm.fabs.f64(double %r)
  %square = call double @llvm.nvvm.fmul.f64(double %size, double %size, /* rnd=rn */ i32 1)
  br label %term
term:
  %n = phi double [ 22.0, %entry ], [ %n.next, %term ]
  %product = phi double [ 1.0, %entry ], [ %product.next, %term ]
  %divisor = call double @llvm.nvvm.fma.f64(double %n, double %n, double %n, /* rnd=rn */ i32 1)
  %ratio = fdiv double %square, %divisor
  %negated = fneg double %ratio
  %product.next = call double @llvm.nvvm.fma.f64(double %negated, double %product, double 1.0, /* rnd=rn */ i32 1)
  %n.next = fsub double %n, 2.0
  %more = fcmp ogt double %n.next, 0.0
  br i1 %more, label %term, label %done
done:
  %of.r = call double @llvm.nvvm.fmul.f64(double %product.next, double %r, /* rnd=rn */ i32 1)
  %flipped = fneg double %of.r
  %odd = trunc i32 %k to i1
  %sine = select i1 %odd, double %flipped, double %of.r
  ret double %sine
}

define ptx_kernel void @k(ptr captures(none) %values) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr inbounds nuw [8 x i8], ptr %values, i32 %thread
  %x = load double, ptr %at
  %log = call double @log_of(double %x)
  %sine = call double @sine_of(double %log)
  store double %sine, ptr %at
  ret void
}
