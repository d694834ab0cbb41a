#include <cuda_fp16.h>

#include <vector>

static __global__ void rotate(__half2 *x, const float2 *angles, int pairs) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= pairs) return;
  float2 v = __half22float2(__ldcs(x + i)), a = angles[i];
  __stcs(x + i, __floats2half2_rn(v.x * a.x - v.y * a.y, v.x * a.y + v.y * a.x));
}

static __global__ void residual(__half2 *sum, const __half2 *branch, float scale, int pairs) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < pairs) sum[i] = __hfma2(branch[i], __float2half2_rn(scale), sum[i]);
}

static __global__ void residual(__half *sum, const __half *branch, float scale, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = __hfma(branch[i], __float2half(scale), sum[i]);
}

int main() {
  std::vector<__half2> host(256, __floats2half2_rn(1.0f, 2.0f));
  __half2 *x;
  cudaMalloc(&x, host.size() * sizeof *x);
  cudaMemcpy(x, host.data(), host.size() * sizeof *x, cudaMemcpyHostToDevice);
  rotate<<<1, 256>>>(x, nullptr, 0);
  residual<<<1, 256>>>(x, x, 0.5f, 256);
  residual<<<1, 1>>>((__half *)x, (__half *)x, 0.5f, 1);
}
