// The largest value of each row and its first index, by shuffles and then shared memory.
struct Best {
  float value;
  int index;
};

__device__ Best better(Best a, Best b) { return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a; }

__device__ Best best_of_warp(Best best) {
  for (int step = 16; step > 0; step /= 2)
    best = better(best, {__shfl_down_sync(~0u, best.value, step), __shfl_down_sync(~0u, best.index, step)});
  return best;
}

extern "C" __global__ void argmax_rows(int columns, const float *matrix, float *values, int *indices) {
  __shared__ Best of_warps[32];
  const float *row = matrix + (size_t)blockIdx.x * columns;
  const Best none = {-INFINITY, INT_MAX};
  Best best = none;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) best = better(best, {row[i], i});
  best = best_of_warp(best);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = best;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  best = best_of_warp(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : none);
  if (threadIdx.x == 0) values[blockIdx.x] = best.value, indices[blockIdx.x] = best.index;
}
