; check: .pragma "nounroll";
; check: ld.volatile
; check: st.volatile
define void @f(ptr %p) {
entry:
  br label %head
done:
  store volatile i32 0, ptr %p
  ret void
head:
  %flag = call i1 @more()
  br i1 %flag, label %body, label %done
body:
  %ignored = load volatile i32, ptr %p
  br label %head, !llvm.loop !0
}
declare i1 @more()
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
