#include <cuda_bf16.h>

namespace nn {

template <class T> struct alignas(16) Chunk {
  static constexpr int SIZE = 16 / sizeof(T);
  T at[SIZE];

  __device__ static Chunk load(const T *from) {
    int4 bits = __ldcs(reinterpret_cast<const int4 *>(from));
    Chunk chunk;
    memcpy(&chunk, &bits, sizeof bits);
    return chunk;
  }

  __device__ void store(T *to) const { *reinterpret_cast<int4 *>(to) = *reinterpret_cast<const int4 *>(this); }
};

// One warp for each row.
template <class T>
__global__ void __launch_bounds__(256) rmsnorm(T *out, const T *in, const T *weight, int rows, int width) {
  int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (row >= rows) return;
  in += (size_t)row * width;
  out += (size_t)row * width;
  float squares = 0.0f;
  for (int c = lane * Chunk<T>::SIZE; c < width; c += 32 * Chunk<T>::SIZE) {
    for (T x : Chunk<T>::load(in + c).at) squares += (float)x * (float)x;
  }
  for (int distance = 16; distance > 0; distance /= 2) squares += __shfl_xor_sync(~0u, squares, distance);
  float scale = rsqrtf(squares / width + 1e-5f);
  for (int c = lane * Chunk<T>::SIZE; c < width; c += 32 * Chunk<T>::SIZE) {
    Chunk<T> x = Chunk<T>::load(in + c), w = Chunk<T>::load(weight + c);
    for (int k = 0; k < Chunk<T>::SIZE; k++) x.at[k] = (T)((float)x.at[k] * scale * (float)w.at[k]);
    x.store(out + c);
  }
}

template <class T> void normalise(T *out, const T *in, const T *weight, int rows, int width) {
  rmsnorm<<<(rows + 7) / 8, 256>>>(out, in, weight, rows, width);
}

} // namespace nn

int main() {
  nn::normalise<float>(nullptr, nullptr, nullptr, 0, 768);
  nn::normalise<__nv_bfloat16>(nullptr, nullptr, nullptr, 0, 768);
}
