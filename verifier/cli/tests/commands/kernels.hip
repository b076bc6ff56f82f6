// Kernels as clang's HIP front end gives them, without the ROCm headers.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))

extern "C" int hipLaunchKernel(void *, struct dim3, struct dim3, void **, unsigned long, void *);
struct dim3 { unsigned x, y, z; };

template <class T> __global__ void relu(T *out, int n) {
    int i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
            __builtin_amdgcn_workitem_id_x();
    if (i < n) out[i] = out[i] > T(0) ? out[i] : T(0);
}
template __global__ void relu<_Float16>(_Float16 *, int);

extern "C" __global__ void count(int *total) {
    __atomic_fetch_add(total, 1, __ATOMIC_RELAXED);
}

extern "C" __device__ __attribute__((used)) float scale_negated(float x, float scale) {
    return scale * (0.0f - x);
}
