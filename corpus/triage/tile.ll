; Each work-item scales its own element, and then mixes in its neighbour's, read through LDS.
@tile = internal addrspace(3) global [64 x float] poison, align 4

define amdgpu_kernel void @mix(ptr addrspace(1) %out, ptr addrspace(1) %in, float %gain) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %own = load float, ptr addrspace(1) %from
  %scaled = fmul float %own, %gain
  %slot = getelementptr [64 x float], ptr addrspace(3) @tile, i32 0, i32 %id
  store float %scaled, ptr addrspace(3) %slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = xor i32 %id, 1
  %other.slot = getelementptr [64 x float], ptr addrspace(3) @tile, i32 0, i32 %next
  %other = load float, ptr addrspace(3) %other.slot
  %step = fsub float %other, %scaled
  %back = fsub float 0.0, %step
  %whole = call float @llvm.floor.f32(float %own)
  %weighted = fmul float %back, %whole
  %angle = call float @llvm.copysign.f32(float 1.5, float %weighted)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %angle, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
declare float @llvm.floor.f32(float)
declare float @llvm.copysign.f32(float, float)
