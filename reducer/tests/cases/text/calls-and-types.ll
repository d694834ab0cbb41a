; keep: llvm.ctpop
; keep: urem
; keep: noinline
declare <4 x i24> @llvm.ctpop.v4i24(<4 x i24>)

define internal <4 x i24> @count(<4 x i24> %v, i1 %c) alwaysinline {
  br i1 %c, label %counted, label %plain
counted:
  %bits = call <4 x i24> @llvm.ctpop.v4i24(<4 x i24> %v)
  ret <4 x i24> %bits
plain:
  ret <4 x i24> %v
}

define void @caller(ptr %p, i1 %c) noinline nounwind "key"="value" {
  %v = load <4 x i24>, ptr %p
  %bits = call <4 x i24> @count(<4 x i24> %v, i1 %c)
  %rest = urem <4 x i24> %bits, <i24 3, i24 5, i24 7, i24 9>
  store volatile <4 x i24> %rest, ptr %p, !nontemporal !0
  ret void
}

!0 = !{i32 1}
