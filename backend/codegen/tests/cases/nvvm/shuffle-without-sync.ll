; PTX 6.4 took the forms with no mask away from sm_70 and later.
; check: activemask.b32
; check: shfl.sync.down.b32
; check: vote.sync.ballot.b32
define i32 @f(i32 %a, i1 %b) {
  %moved = call i32 @llvm.nvvm.shfl.down.i32(i32 %a, i32 1, i32 31)
  %votes = call i32 @llvm.nvvm.vote.ballot(i1 %b)
  %r = add i32 %moved, %votes
  ret i32 %r
}
