#include "blas.h"

template <int ROWS_PER_THREAD, bool RELU>
__global__ void add_bias(float *out, const float *bias, int rows, int columns) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= columns) return;
  for (int k = 0; k < ROWS_PER_THREAD; k++) {
    int row = blockIdx.y * ROWS_PER_THREAD + k;
    if (row >= rows) break;
    float sum = out[row * columns + column] + bias[column];
    out[row * columns + column] = RELU ? fmaxf(sum, 0.0f) : sum;
  }
}

__global__ void bias_gradient(float *d_bias, const float *d_out, int rows, int columns) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= columns) return;
  float sum = 0.0f;
  for (int row = 0; row < rows; row++) sum += d_out[row * columns + column];
  d_bias[column] += sum;
}

void linear(cublasHandle_t handle, float *out, const float *in, const float *weight, const float *bias, int n) {
  const float one = 1.0f, zero = 0.0f;
  require(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, weight, n, in, n, &zero, out, n));
  add_bias<4, true><<<dim3(n / 128, n / 4), 128>>>(out, bias, n, n);
}

int main() {
  float *memory;
  cudaMalloc(&memory, 3 << 20);
  start_blas();
  cudaStream_t stream;
  if (cublasGetStream(blas, &stream) == CUBLAS_STATUS_SUCCESS) {
    add_bias<1, false><<<dim3(4, 512), 128, 0, stream>>>(memory, memory + 1024, 512, 512);
  }
  linear(blas, memory, memory + (1 << 18), memory + (2 << 18), memory, 512);
  bias_gradient<<<4, 128>>>(memory, memory + 1024, 512, 512);
  cublasDestroy(blas);
}
