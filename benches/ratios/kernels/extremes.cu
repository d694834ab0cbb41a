// The least and the greatest element of each block's part, each with a 64-bit index, by a tree in shared memory.
template <typename T> struct Located {
  T value;
  long long index;
};

extern "C" __global__ void extremes(long long count, const double *data, Located<double> *least, Located<double> *most) {
  __shared__ Located<double> low[128], high[128];
  Located<double> lo = {INFINITY, -1}, hi = {-INFINITY, -1};
  for (long long i = blockIdx.x * 128 + threadIdx.x; i < count; i += gridDim.x * 128) {
    if (data[i] < lo.value) lo = {data[i], i};
    if (data[i] > hi.value) hi = {data[i], i};
  }
  low[threadIdx.x] = lo, high[threadIdx.x] = hi;
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      if (low[threadIdx.x + half].value < low[threadIdx.x].value) low[threadIdx.x] = low[threadIdx.x + half];
      if (high[threadIdx.x + half].value > high[threadIdx.x].value) high[threadIdx.x] = high[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) least[blockIdx.x] = low[0], most[blockIdx.x] = high[0];
}
