#include <assert.h>

#include <algorithm>

namespace filter {
constexpr int RADIUS = 3, TILE = 16;
__constant__ float taps[2 * RADIUS + 1];
} // namespace filter

namespace {
using namespace filter;

template <bool ALONG_ROWS> __global__ void blur(float *out, const float *in, int width, int height) {
  __shared__ float tile[TILE][TILE + 2 * RADIUS];
  assert(blockDim.x == TILE && blockDim.y == TILE);
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  int along = ALONG_ROWS ? threadIdx.x : threadIdx.y, across = ALONG_ROWS ? threadIdx.y : threadIdx.x;
  for (int k = along; k < TILE + 2 * RADIUS; k += TILE) {
    int shift = k - along - RADIUS;
    int from_x = min(max(x + (ALONG_ROWS ? shift : 0), 0), width - 1);
    int from_y = min(max(y + (ALONG_ROWS ? 0 : shift), 0), height - 1);
    tile[across][k] = in[from_y * width + from_x];
  }
  __syncthreads();
  float sum = 0.0f;
#pragma unroll
  for (int k = 0; k <= 2 * RADIUS; k++) sum += taps[k] * tile[across][along + k];
  if (x < width && y < height) out[y * width + x] = sum;
}
} // namespace

void blur_image(float *image, float *spare, const float *weights, int width, int height) {
  cudaMemcpyToSymbol(taps, weights, sizeof taps);
  dim3 block(TILE, TILE), grid(std::max(1, width / TILE), max(1, height / TILE));
  blur<true><<<grid, block>>>(spare, image, width, height);
  blur<false><<<grid, block>>>(image, spare, width, height);
}
