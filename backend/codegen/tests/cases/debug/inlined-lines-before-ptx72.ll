; flags: -mattr=+ptx70
; check: .loc 1 10 0
; check: .loc 2 3 9 mul.lo.s32
; check: .loc 1 13 1
; check: .file 1 "/project/main.cu" .file 2 "/include/triple.h"
; not: inlined_at
; not: .debug_info
define i32 @f(i32 %x) !dbg !3 {
  %r = mul i32 %x, 3, !dbg !6
  ret i32 %r, !dbg !8
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!9}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: DebugDirectivesOnly)
!1 = !DIFile(filename: "main.cu", directory: "/project")
!2 = !DIFile(filename: "/include/triple.h", directory: "/project")
!3 = distinct !DISubprogram(name: "f", file: !1, line: 10, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "triple", file: !2, line: 2, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
!6 = !DILocation(line: 3, column: 9, scope: !4, inlinedAt: !7)
!7 = !DILocation(line: 12, column: 5, scope: !3)
!8 = !DILocation(line: 13, column: 1, scope: !3)
!9 = !{i32 2, !"Debug Info Version", i32 3}
