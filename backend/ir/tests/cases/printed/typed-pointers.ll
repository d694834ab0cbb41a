; reader: opt-16
%list = type { %list*, i32 (i8*, ...)* }
@head = global %list { %list* @head, i32 (i8*, ...)* @printf }
@size = global i64 mul (i64 ptrtoint (i32* getelementptr (i32, i32* null, i32 1) to i64), i64 2)
@same = global i1 icmp eq (%list* @head, %list* bitcast (i64* @size to %list*))
declare i32 @printf(i8*, ...)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define void @f(i32 %a, float addrspace(1)* %0) !dbg !3 {
  call void @llvm.dbg.value(metadata i32 %a, metadata !4, metadata !DIExpression()), !dbg !6
  call void @llvm.dbg.value(metadata !DIArgList(i32 %a, i32 %a), metadata !4, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus)), !dbg !6
  %slot = alloca %list
  %next = getelementptr %list, %list* %slot, i32 0, i32 1
  %print = load i32 (i8*, ...)*, i32 (i8*, ...)** %next
  call i32 (i8*, ...) %print(i8* null, i32 %a), !dbg !6
  call void bitcast (i32 (i8*, ...)* @printf to void ()*)(), !dbg !6
  br label %3
3:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{null}), flags: DIFlagPrototyped|DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3, type: !5)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 4, column: 2, scope: !3)
