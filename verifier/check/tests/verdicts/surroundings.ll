; One function for each thing that a lane shares with others, or with its caller.

@tile = internal addrspace(3) global [256 x i32] poison, align 4
@table = internal addrspace(4) constant [4 x i32] [i32 3, i32 5, i32 7, i32 11], align 4
@counter = external addrspace(1) global i32, align 4

define i32 @lds(ptr addrspace(3) %p, i32 %x) {
  %q = getelementptr inbounds i32, ptr addrspace(3) %p, i32 2
  %old = load i32, ptr addrspace(3) %q
  store i32 %x, ptr addrspace(3) %p
  ret i32 %old
}

define amdgpu_kernel void @exchange(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="256,256" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %far = xor i32 %id, 64
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %far
  %x = load i32, ptr addrspace(3) %other
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %x, ptr addrspace(1) %to
  ret void
}

define i32 @update(ptr addrspace(1) %p, i32 %x) {
  %r = atomicrmw umin ptr addrspace(1) %p, i32 %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  ret i32 %r
}

define i32 @swap(ptr addrspace(1) %p, i32 %x, i32 %y) {
  %pair = cmpxchg ptr addrspace(1) %p, i32 %x, i32 %y syncscope("agent") monotonic monotonic
  %r = extractvalue { i32, i1 } %pair, 0
  ret i32 %r
}

define float @retry(ptr addrspace(1) %p, float %x) {
  %r = atomicrmw fsub ptr addrspace(1) %p, float %x syncscope("agent") monotonic
  ret float %r
}

define i32 @acquire(ptr addrspace(1) %flag, ptr addrspace(1) %data) {
  %f = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %d = load i32, ptr addrspace(1) %data
  %r = add i32 %f, %d
  ret i32 %r
}

define void @release(ptr addrspace(1) %flag, ptr addrspace(1) %data) {
  store i32 7, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  ret void
}

define i32 @flat(ptr addrspace(3) %p, ptr %q, i1 %c) {
  %g = addrspacecast ptr addrspace(3) %p to ptr
  %s = select i1 %c, ptr %g, ptr %q
  %r = load i32, ptr %s
  ret i32 %r
}

define i32 @buffer(<4 x i32> inreg %d, i32 %o) {
  %r = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %d, i32 %o, i32 0, i32 0)
  ret i32 %r
}

define i32 @index(<16 x i32> %v, i32 inreg %i) {
  %r = extractelement <16 x i32> %v, i32 %i
  ret i32 %r
}

declare hidden i32 @unknown(i32)
define i32 @caller(i32 %a, i32 %b) {
  %r = call i32 @unknown(i32 %b)
  %s = add i32 %r, %a
  ret i32 %s
}

define internal i32 @helper(i32 %a) noinline {
  %r = mul i32 %a, %a
  ret i32 %r
}

define i32 @known(i32 %a) {
  %r = tail call i32 @helper(i32 %a)
  ret i32 %r
}

define i32 @lookup(i32 %a) {
  %i = and i32 %a, 3
  %p = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %r = load i32, ptr addrspace(4) %p
  ret i32 %r
}

define i32 @global() {
  %r = load i32, ptr addrspace(1) @counter
  ret i32 %r
}

define i32 @byvalue(ptr addrspace(5) byval([2 x i32]) align 4 %p) {
  %q = getelementptr i32, ptr addrspace(5) %p, i32 1
  %r = load i32, ptr addrspace(5) %q
  ret i32 %r
}

define i128 @wide(i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}

declare float @_Z4fabsf(float)
define float @library(float %x) {
  %r = call float @_Z4fabsf(float %x)
  ret float %r
}
