; keep: #dbg_value
; keep: DW_OP_neg
define i32 @f(i32 %a, i32 %b) !dbg !3 {
  %sum = add i32 %a, %b, !dbg !6
    #dbg_value(i32 %sum, !4, !DIExpression(DW_OP_neg), !6)
  %twice = shl i32 %sum, 1, !dbg !6
    #dbg_value(i32 %twice, !4, !DIExpression(), !6)
  ret i32 %twice, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{null}), flags: DIFlagPrototyped|DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!4})
!4 = !DILocalVariable(name: "x", scope: !3, type: !5)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 4, column: 2, scope: !3)
