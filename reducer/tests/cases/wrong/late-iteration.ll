; Only one thread meets a negative number, and only in a late turn of the loop.
; plant: shr.s32 => shr.u32
define internal i32 @mix(i32 %state, i32 %word) noinline {
  %sum = add nsw i32 %state, %word
  %high = ashr i32 %sum, 3
  %mixed = and i32 %high, 1073741823
  ret i32 %mixed
}

define ptx_kernel void @hash(ptr %in, ptr %out, i32 %count) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %state = phi i32 [ 17, %entry ], [ %mixed, %loop ]
  %from = getelementptr inbounds [4 x i32], ptr %in, i32 %thread, i32 %i
  %word = load i32, ptr %from
  %mixed = call i32 @mix(i32 %state, i32 %word)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %to = getelementptr inbounds i32, ptr %out, i32 %thread
  store i32 %mixed, ptr %to
  ret void
}
