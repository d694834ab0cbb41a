// The least element of an array and its index, packed into one word for a single atomic.
__device__ unsigned ordered(float value) {
  const unsigned bits = __float_as_uint(value);
  return bits & 0x80000000u ? ~bits : bits | 0x80000000u;
}

extern "C" __global__ void argmin_packed(int count, const float *data, unsigned long long *result) {
  float value = INFINITY;
  int index = -1;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    if (data[i] < value) value = data[i], index = i;
#pragma unroll
  for (int mask = 16; mask > 0; mask >>= 1) {
    const float other = __shfl_xor_sync(~0u, value, mask);
    const int other_index = __shfl_xor_sync(~0u, index, mask);
    if (other < value || (other == value && (unsigned)other_index < (unsigned)index)) value = other, index = other_index;
  }
  if ((threadIdx.x & 31) == 0 && index >= 0) atomicMax(result, ~((unsigned long long)ordered(value) << 32 | index));
}
