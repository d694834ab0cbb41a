; Rounds scaled samples to integers. llc 22 gives up on it.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @round(ptr %in, ptr %out, float %gain, i32 %count) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp slt i32 %thread, %count
  br i1 %inside, label %work, label %done

work:
  %from = getelementptr float, ptr %in, i32 %thread
  %sample = load float, ptr %from, align 4
  %scaled = fmul float %sample, %gain
  %nearest = call i32 @llvm.lround.i32.f32(float %scaled)
  %to = getelementptr i32, ptr %out, i32 %thread
  store i32 %nearest, ptr %to, align 4
  br label %done

done:
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.lround.i32.f32(float)
