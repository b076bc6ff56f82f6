#define KERNEL extern "C" __attribute__((global)) void
#define SHARED __attribute__((shared))
#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define INDEX int(GROUP * __builtin_amdgcn_workgroup_size_x() + ITEM)
#define BARRIER                                            \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), \
   __builtin_amdgcn_s_barrier(),                          \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))

KERNEL scale(const float *x, float *y, int n) {
  if (INDEX < n) y[INDEX] = 3 * x[INDEX];
}

KERNEL tree(const float *x, float *y, int n) {
  SHARED float sums[128];
  sums[ITEM] = INDEX < n ? x[INDEX] : 0;
  BARRIER;
#pragma nounroll
  for (int half = 64; half > 0; half >>= 1) {
    if (ITEM < half) sums[ITEM] += sums[ITEM + half];
    BARRIER;
  }
  if (ITEM == 0) y[GROUP] = sums[0];
}

KERNEL reverse(const float *x, float *y, int) {
  SHARED float tile[128];
  tile[ITEM] = x[INDEX];
  BARRIER;
  y[INDEX] = tile[127 - ITEM];
}

KERNEL racy(const float *x, float *y, int) {
  SHARED float tile[128];
  tile[ITEM] = x[INDEX];
  y[INDEX] = tile[127 - ITEM];
}

KERNEL stuck(const float *x, float *y, int) {
  if (ITEM < 64) BARRIER;
  y[INDEX] = x[INDEX];
}

KERNEL gather(const float *x, float *y, int) { y[INDEX] = 3 * x[((const int *)x)[INDEX] & 63]; }

KERNEL shrink(const float *x, float *y, int) {
  float v = x[INDEX];
#pragma nounroll
  for (int trips = 0; v > 1 && trips < 20; trips++) v *= 0.75f;
  y[INDEX] = v;
}

KERNEL total(const float *x, float *y, int) {
  __hip_atomic_fetch_add(y, 3 * x[INDEX], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

KERNEL divide(const float *x, float *y, int) { y[INDEX] = y[INDEX] / x[INDEX]; }

KERNEL root(const float *x, float *y, int) { y[INDEX] = __builtin_sqrtf(x[INDEX]); }

static __attribute__((device)) const float TABLE[4] = {0.5f, 1.5f, 7, 9};

static __attribute__((device)) int low_bits(int i) { return i & 3; }

extern "C" __attribute__((device, noinline)) float tripled(float v) { return 3 * v; }

KERNEL helped(const float *x, float *y, int) { y[INDEX] = tripled(x[INDEX]) + TABLE[low_bits(ITEM)]; }

__attribute__((global)) void mangled(const float *x, float *y, int) { y[INDEX] = 3 * x[INDEX]; }
