; The branch that is not taken needs sm_90, and must go even without optimisation.
; flags: -mcpu=sm_70 -O0 -nvvm-reflect-add=MINE=42
; check: 42
; not: griddepcontrol
; not: __nvvm_reflect
@arch = private constant [12 x i8] c"__CUDA_ARCH\00"
@mine = private addrspace(4) constant [5 x i8] c"MINE\00"

define i32 @f() {
  %arch = call i32 @__nvvm_reflect(ptr @arch)
  %new = icmp uge i32 %arch, 900
  br i1 %new, label %hopper, label %older
hopper:
  call void @llvm.nvvm.griddepcontrol.wait()
  ret i32 1
older:
  %name = call ptr @llvm.nvvm.ptr.constant.to.gen.p0.p4(ptr addrspace(4) @mine)
  %mine = call i32 @llvm.nvvm.reflect(ptr %name)
  ret i32 %mine
}

declare i32 @__nvvm_reflect(ptr)
