; An overflow that nsw rules out decides a branch.

define ptx_kernel void @faulty(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %sum = add nsw i32 %id, 2147483600
  %negative = icmp slt i32 %sum, 0
  br i1 %negative, label %mark, label %done
mark:
  store i32 1, ptr %mine
  br label %done
done:
  ret void
}

define ptx_kernel void @twin(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %sum = add i32 %id, 2147483600
  %negative = icmp slt i32 %sum, 0
  br i1 %negative, label %mark, label %done
mark:
  store i32 1, ptr %mine
  br label %done
done:
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
