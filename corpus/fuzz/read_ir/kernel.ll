define amdgpu_kernel void @k(ptr addrspace(1) noalias %p, float %y, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr inbounds [4 x float], ptr addrspace(1) %p, i32 %id, i32 1
  %x = load volatile float, ptr addrspace(1) %at, align 4
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi float [ %x, %entry ], [ %0, %loop ]
  %0 = fdiv arcp float %acc, -2.5e+00, !fpmath !0
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  store float %0, ptr addrspace(1) %at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

!0 = !{float 2.500000e+00}
