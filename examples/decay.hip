// The exponent of a decay, with no header of HIP's, so that clang alone compiles it.
extern "C" __attribute__((global)) void decay(const float *time, float *exponent, float rate, int n) {
  int i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
  if (i < n) exponent[i] = (0.0f - time[i]) * rate;
}
