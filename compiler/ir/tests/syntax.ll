; One use of each construct that the reader represents.
%pair = type { float, <{ i8, half }> }

define fastcc noundef nofpclass(nan pinf) float @attributes(float inreg nofpclass(zero nsub) %x, i8 signext range(i8 -3, 7) %n, ptr addrspace(5) byval(%pair) align 8 %p) #0 {
  %y = call nnan nsz nofpclass(snan) float @llvm.sqrt.f32(float noundef %x), !fpmath !0
  %z = fdiv fast float %y, 0x7FF4000000000000, !fpmath !{float 1.0}
  ret float %z
}

define amdgpu_kernel void @"odd name \22é"(ptr addrspace(1) noalias readonly, i32) !reqd_work_group_size !{i32 64, i32 1, i32 1} {
  %id = tail call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x() nounwind
  %3 = zext nneg i32 %id to i64
  %4 = getelementptr inbounds nuw %pair, ptr addrspace(1) %0, i64 %3, i32 1, i32 0
  %5 = load volatile i8, ptr addrspace(1) %4, !range !{i8 0, i8 2, i8 4, i8 9}, !noundef !{}
  %slot = alloca <3 x half>, addrspace(5)
  store <3 x half> <half 0xH7C01, half poison, half -1.5>, ptr addrspace(5) %slot, align 2
  call void asm sideeffect "; use $0\0A", "v"(i8 %5)
  switch i32 %1, label %done [ i32 -1, label %loop
                               i32 7, label %never ]
loop:
  %i = phi i32 [ %next, %loop ], [ 0, %2 ]
  %next = add nuw nsw i32 %i, 1
  %again = icmp samesign ult i32 %next, %1
  br i1 %again, label %loop, label %done
never:
  unreachable
done:
  ret void
}

define { <2 x bfloat>, [2 x i1] } @shapes(<2 x float> %v, i64 %k) {
  %a = fmul <2 x float> %v, splat (float -2.5e-01)
  %b = shufflevector <2 x float> %a, <2 x float> zeroinitializer, <2 x i32> <i32 poison, i32 2>
  %c = call { <2 x float>, <2 x i32> } @llvm.frexp.v2f32.v2i32(<2 x float> %b)
  %d = extractvalue { <2 x float>, <2 x i32> } %c, 0
  %e = fptrunc contract <2 x float> %d to <2 x bfloat>
  %f = insertelement <2 x bfloat> %e, bfloat 0xRFF81, i64 %k
  %g = extractelement <2 x float> %v, i32 1
  %h = call half @llvm.fptrunc.round.f16.f32(float %g, metadata !"round.upward")
  %i = call i1 @llvm.is.fpclass.f16(half %h, i32 519)
  %j = freeze i1 %i
  %r = insertvalue { <2 x bfloat>, [2 x i1] } { <2 x bfloat> undef, [2 x i1] [i1 true, i1 false] }, i1 %j, 1, 0
  %s = insertvalue { <2 x bfloat>, [2 x i1] } %r, <2 x bfloat> %f, 0
  ret { <2 x bfloat>, [2 x i1] } %s
}

attributes #0 = { nounwind memory(argmem: read) "denormal-fp-math-f32"="preserve-sign,ieee" "bare" }
!0 = !{float 2.5}
