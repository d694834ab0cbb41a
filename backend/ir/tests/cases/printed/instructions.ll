; reader: opt-22
%pair = type { i32, <{ i8, double }> }
%0 = type { %pair, [2 x ptr] }

define <2 x i32> @arithmetic(i32 %a, i32, float %f, <2 x i32> %v, { i32, [2 x half] } %s) {
  %add = add nsw nuw i32 %a, %0
  udiv exact i32 %add, -7
  %7 = or disjoint i32 %2, u0xFF
  %"a name" = fmul reassoc nsz arcp float %f, 1.5
  %neg = fneg fast float %"a name"
  %wide = zext nneg i32 %7 to i200
  %cut = trunc nuw i200 %wide to i1
  %less = icmp samesign ult i200 %wide, -340282366920938463463374607431768211457
  %ord = fcmp nnan ord float %neg, 0x7FF4000000000000
  %pick = select ninf i1 %less, float %f, float -0.0
  %still = freeze float %pick
  %lane = extractelement <2 x i32> %v, i8 1
  %with = insertelement <2 x i32> splat (i32 3), i32 %lane, i64 0
  %mixed = shufflevector <2 x i32> %with, <2 x i32> poison, <2 x i32> <i32 1, i32 poison>
  %half = extractvalue { i32, [2 x half] } %s, 1, 0
  %back = insertvalue { i32, [2 x half] } %s, half 0xH3C01, 1, 1
  ret <2 x i32> %mixed
}

define void @memory(ptr addrspace(1) %p, <2 x ptr> %many, i32 %n, ...) {
  %slot = alloca %0, i32 %n, align 16, addrspace(5)
  %field = getelementptr inbounds nuw %0, ptr addrspace(5) %slot, i64 0, i32 0, i32 1
  %each = getelementptr nusw %pair, <2 x ptr> %many, i64 1, <2 x i32> splat (i32 1)
  %x = load atomic volatile i32, ptr addrspace(1) %p syncscope("block") acquire, align 4, !range !0
  store atomic i32 %x, ptr addrspace(1) %p release, align 8
  fence syncscope("singlethread") seq_cst
  %try = cmpxchg weak volatile ptr addrspace(1) %p, i32 0, i32 %x acq_rel monotonic, align 4
  %old = atomicrmw volatile uinc_wrap ptr addrspace(1) %p, i32 5 monotonic
  %arg = va_arg ptr null, double
  ret void
}

define i32 @flow(i32 %n) {
  switch i32 %n, label %9 [ i32 0, label %loop
                            i32 -1, label %loop ]
loop: /* a comment */
  %i = phi i32 [ 0, %0 ], [ 0, %0 ], [ %next, %loop ]
  %next = tail call fastcc noundef range(i32 0, 9) i32 @callee(i32 signext %i) nounwind [ "deopt"(i32 %n), "tag"() ]
  %two = call { i32, i32 } asm sideeffect alignstack "mov $0, \22$2\22;\0A", "=r,=&r,r,~{memory}"(i32 %i)
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %9, !prof !1
9:
  %least = call i32 @llvm.smin.i32(i32 %n, i32 1)
  call void (ptr addrspace(1), <2 x ptr>, i32, ...) @memory(ptr addrspace(1) null, <2 x ptr> zeroinitializer, i32 1, double 2.0)
  indirectbr ptr blockaddress(@flow, %12), [label %12]
12:
  unreachable
}

declare fastcc i32 @callee(i32 signext)

!0 = !{i32 0, i32 10}
!1 = !{!"branch_weights", i32 9, i32 1}
