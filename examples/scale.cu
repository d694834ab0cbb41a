template <class T> __global__ void scale(T *x, T factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
}

int main() {
  float *x;
  cudaMalloc(&x, 256 * sizeof *x);
  scale<<<2, 128>>>(x, 0.5f, 256);
}
