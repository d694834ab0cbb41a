#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <float.h>

namespace cg = cooperative_groups;

__global__ void logsumexp(float *out, const float *__restrict__ logits, int rows, int width) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  if (row >= rows) return;
  const float *x = logits + row * width;
  float top = -FLT_MAX, sum = 0.0f;
  for (int i = warp.thread_rank(); i < width; i += warp.size()) top = fmaxf(top, x[i]);
  top = cg::reduce(warp, top, cg::greater<float>{});
  for (int i = warp.thread_rank(); i < width; i += warp.size()) sum += expf(x[i] - top);
  sum = cg::reduce(warp, sum, cg::plus<float>{});
  if (warp.thread_rank() == 0) __stcs(out + row, top + logf(sum));
}

template <unsigned TILE> __global__ void share_of_tile(int *out, const int *counts, int n) {
  auto tile = cg::tiled_partition<TILE>(cg::this_thread_block());
  int i = cg::this_grid().thread_rank();
  int count = i < n ? counts[i] % 100 : 0;
  int before = cg::exclusive_scan(tile, count);
  int total = cg::reduce(tile, count, cg::plus<int>{});
  if (i < n) out[i] = total - before;
}

int main() {
  logsumexp<<<1, 128>>>(nullptr, nullptr, 0, 0);
  share_of_tile<8><<<1, 128>>>(nullptr, nullptr, 0);
}
