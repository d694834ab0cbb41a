; Some threads go round a barrier.

define ptx_kernel void @faulty(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %waits = icmp ult i32 %id, 16
  br i1 %waits, label %wait, label %done
wait:
  call void @llvm.nvvm.barrier0()
  br label %done
done:
  store i32 %id, ptr %mine
  ret void
}

define ptx_kernel void @twin(ptr %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %out, i32 %id
  %waits = icmp ult i32 %id, 64
  br i1 %waits, label %wait, label %done
wait:
  call void @llvm.nvvm.barrier0()
  br label %done
done:
  store i32 %id, ptr %mine
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
