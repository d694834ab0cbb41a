#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

__device__ inline float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

__global__ void swiglu_forward(float *out, const float *gate, const float *up, int n) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (i + 3 >= n) return;
  float4 g = __ldcs(reinterpret_cast<const float4 *>(gate + i));
  float4 u = __ldcs(reinterpret_cast<const float4 *>(up + i));
  float4 y = make_float4(g.x * sigmoid(g.x) * u.x, g.y * sigmoid(g.y) * u.y, g.z * sigmoid(g.z) * u.z,
                         g.w * sigmoid(g.w) * u.w);
  __stcs(reinterpret_cast<float4 *>(out + i), y);
}

__global__ void swiglu_backward(float *d_gate, float *d_up, const float *d_out, const float *gate, const float *up,
                                size_t n) {
  for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x) {
    float g = __ldlu(gate + i), s = sigmoid(g), d = __ldca(d_out + i);
    __stcg(d_gate + i, d * __ldg(up + i) * s * (1.0f + g * (1.0f - s)));
    __stwb(d_up + i, d * g * s);
  }
}

int main(int argc, char **argv) {
  int n = max(1024, argc > 1 ? atoi(argv[1]) : 0);
  float *out, *gate, *up, first;
  CHECK(cudaMalloc(&out, n * sizeof(float)));
  CHECK(cudaMalloc(&gate, n * sizeof(float)));
  CHECK(cudaMalloc(&up, n * sizeof(float)));
  swiglu_forward<<<n / 1024, 256>>>(out, gate, up, n);
  swiglu_backward<<<min(n / 256, 64), 256>>>(gate, up, out, gate, up, n);
  CHECK(cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost));
  return isfinite(first) ? 0 : 1;
}
