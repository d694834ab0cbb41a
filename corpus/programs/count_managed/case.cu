#include <stdio.h>

constexpr int BINS = 32;

__managed__ int total;

template <class T> struct Dynamic {
  __device__ operator T *() {
    extern __shared__ int4 bytes[];
    return reinterpret_cast<T *>(bytes);
  }
};

__global__ void count_bytes(unsigned *histogram, const uchar4 *pixels, int n) {
  unsigned *bins = Dynamic<unsigned>();
  for (int b = threadIdx.x; b < BINS; b += blockDim.x) bins[b] = 0;
  __syncthreads();
  int balance = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    uchar4 p = __ldcg(pixels + i);
    atomicAdd(&bins[(p.x + p.y + p.z) % BINS], 1);
    balance += p.x - p.z;
  }
  balance = __reduce_add_sync(~0u, balance);
  if (threadIdx.x % warpSize == 0) atomicAdd(&total, balance / 2);
  __syncthreads();
  for (int b = threadIdx.x; b < BINS; b += blockDim.x) atomicAdd(&histogram[b], bins[b]);
}

int main() {
  unsigned *histogram;
  cudaMallocManaged(&histogram, BINS * sizeof *histogram);
  count_bytes<<<8, 128, BINS * sizeof *histogram>>>(histogram, nullptr, 0);
  cudaDeviceSynchronize();
  printf("%d\n", total);
}
