; The interpreter's matrix intrinsics against the emulator's instructions, on small whole numbers, whose sums are exact.

@tile = addrspace(3) global [128 x i32] undef, align 16

define internal void @require(i1 %holds) {
  br i1 %holds, label %fine, label %wrong
fine:
  ret void
wrong:
  unreachable
}

define internal i32 @bytes(i32 %lane, i32 %register) {
  %number = mul i32 %register, 77
  %seed = add i32 %number, %lane
  %mixed = mul i32 %seed, -1640531535
  ret i32 %mixed
}

define internal <2 x half> @halves(i32 %lane, i32 %register) {
  %mixed = call i32 @bytes(i32 %lane, i32 %register)
  %pair = bitcast i32 %mixed to <2 x i16>
  %small = ashr <2 x i16> %pair, splat (i16 12)
  %floats = sitofp <2 x i16> %small to <2 x half>
  ret <2 x half> %floats
}

define internal double @double(i32 %lane, i32 %register) {
  %mixed = call i32 @bytes(i32 %lane, i32 %register)
  %small = ashr i32 %mixed, 24
  %float = sitofp i32 %small to double
  ret double %float
}

define ptx_kernel void @of_halves() {  ; block = 32
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %f0 = call <2 x half> @halves(i32 %lane, i32 1)
  %f1 = call <2 x half> @halves(i32 %lane, i32 2)
  %f2 = call <2 x half> @halves(i32 %lane, i32 3)
  %f3 = call <2 x half> @halves(i32 %lane, i32 4)
  %f4 = call <2 x half> @halves(i32 %lane, i32 5)
  %f5 = call <2 x half> @halves(i32 %lane, i32 6)
  %c = sitofp i32 %lane to float
  %own = call {float, float, float, float} @llvm.nvvm.mma.m16n8k16.row.col.f32.f32(<2 x half> %f0, <2 x half> %f1, <2 x half> %f2, <2 x half> %f3, <2 x half> %f4, <2 x half> %f5, float %c, float 1.0, float 2.0, float 3.0)
  %theirs = call {float, float, float, float} asm "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};", "=f,=f,=f,=f,r,r,r,r,r,r,f,f,f,f"(<2 x half> %f0, <2 x half> %f1, <2 x half> %f2, <2 x half> %f3, <2 x half> %f4, <2 x half> %f5, float %c, float 1.0, float 2.0, float 3.0)
  %own0 = extractvalue {float, float, float, float} %own, 0
  %theirs0 = extractvalue {float, float, float, float} %theirs, 0
  %same0 = fcmp oeq float %own0, %theirs0
  call void @require(i1 %same0)
  %own1 = extractvalue {float, float, float, float} %own, 1
  %theirs1 = extractvalue {float, float, float, float} %theirs, 1
  %same1 = fcmp oeq float %own1, %theirs1
  call void @require(i1 %same1)
  %own2 = extractvalue {float, float, float, float} %own, 2
  %theirs2 = extractvalue {float, float, float, float} %theirs, 2
  %same2 = fcmp oeq float %own2, %theirs2
  call void @require(i1 %same2)
  %own3 = extractvalue {float, float, float, float} %own, 3
  %theirs3 = extractvalue {float, float, float, float} %theirs, 3
  %same3 = fcmp oeq float %own3, %theirs3
  call void @require(i1 %same3)
  ret void
}

define ptx_kernel void @of_bytes() {  ; block = 32
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %f0 = call i32 @bytes(i32 %lane, i32 1)
  %f1 = call i32 @bytes(i32 %lane, i32 2)
  %f2 = call i32 @bytes(i32 %lane, i32 3)
  %f3 = call i32 @bytes(i32 %lane, i32 4)
  %f4 = call i32 @bytes(i32 %lane, i32 5)
  %f5 = call i32 @bytes(i32 %lane, i32 6)
  %c = bitcast i32 %lane to i32
  %own = call {i32, i32, i32, i32} @llvm.nvvm.mma.m16n8k32.row.col.s8.u8(i32 %f0, i32 %f1, i32 %f2, i32 %f3, i32 %f4, i32 %f5, i32 %c, i32 1, i32 2, i32 3)
  %theirs = call {i32, i32, i32, i32} asm "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};", "=r,=r,=r,=r,r,r,r,r,r,r,r,r,r,r"(i32 %f0, i32 %f1, i32 %f2, i32 %f3, i32 %f4, i32 %f5, i32 %c, i32 1, i32 2, i32 3)
  %own0 = extractvalue {i32, i32, i32, i32} %own, 0
  %theirs0 = extractvalue {i32, i32, i32, i32} %theirs, 0
  %same0 = icmp eq i32 %own0, %theirs0
  call void @require(i1 %same0)
  %own1 = extractvalue {i32, i32, i32, i32} %own, 1
  %theirs1 = extractvalue {i32, i32, i32, i32} %theirs, 1
  %same1 = icmp eq i32 %own1, %theirs1
  call void @require(i1 %same1)
  %own2 = extractvalue {i32, i32, i32, i32} %own, 2
  %theirs2 = extractvalue {i32, i32, i32, i32} %theirs, 2
  %same2 = icmp eq i32 %own2, %theirs2
  call void @require(i1 %same2)
  %own3 = extractvalue {i32, i32, i32, i32} %own, 3
  %theirs3 = extractvalue {i32, i32, i32, i32} %theirs, 3
  %same3 = icmp eq i32 %own3, %theirs3
  call void @require(i1 %same3)
  ret void
}

define ptx_kernel void @of_doubles() {  ; block = 32
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %f0 = call double @double(i32 %lane, i32 1)
  %f1 = call double @double(i32 %lane, i32 2)
  %c = sitofp i32 %lane to double
  %own = call {double, double} @llvm.nvvm.mma.m8n8k4.row.col.f64(double %f0, double %f1, double %c, double 1.0)
  %theirs = call {double, double} asm "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$0, $1}, {$2}, {$3}, {$4, $5};", "=d,=d,d,d,d,d"(double %f0, double %f1, double %c, double 1.0)
  %own0 = extractvalue {double, double} %own, 0
  %theirs0 = extractvalue {double, double} %theirs, 0
  %same0 = fcmp oeq double %own0, %theirs0
  call void @require(i1 %same0)
  %own1 = extractvalue {double, double} %own, 1
  %theirs1 = extractvalue {double, double} %theirs, 1
  %same1 = fcmp oeq double %own1, %theirs1
  call void @require(i1 %same1)
  ret void
}

define ptx_kernel void @transposed_load() {  ; block = 32
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %word = call i32 @bytes(i32 %lane, i32 0)
  %row = getelementptr [4 x i32], ptr addrspace(3) @tile, i32 %lane
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x2.b16.p3(ptr addrspace(3) %row, i32 %word, i32 %lane)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %plain = call i32 asm sideeffect "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {$0}, [$1];", "=r,r"(ptr addrspace(3) %row)
  %kept = icmp eq i32 %plain, %word
  call void @require(i1 %kept)
  %own = call {i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3(ptr addrspace(3) %row)
  %theirs = call {i32, i32} asm sideeffect "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {$0, $1}, [$2];", "=r,=r,r"(ptr addrspace(3) %row)
  %own1 = extractvalue {i32, i32} %own, 1
  %theirs1 = extractvalue {i32, i32} %theirs, 1
  %same = icmp eq i32 %own1, %theirs1
  call void @require(i1 %same)
  ret void
}
