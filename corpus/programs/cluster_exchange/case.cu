#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int THREADS = 64;

template <int BLOCKS>
__global__ void __cluster_dims__(BLOCKS, 1, 1) __launch_bounds__(THREADS) all_reduce(unsigned *data) {
  __shared__ unsigned mine[THREADS];
  cg::cluster_group cluster = cg::this_cluster();
  unsigned i = blockIdx.x * THREADS + threadIdx.x, sum = 0;
  mine[threadIdx.x] = data[i];
  cluster.sync();
  for (int rank = 0; rank < BLOCKS; rank++) sum += cluster.map_shared_rank(mine, rank)[threadIdx.x];
  cluster.sync();
  data[i] = sum;
}

int main() {
  all_reduce<2><<<8, THREADS>>>(nullptr);
  all_reduce<2 * 2><<<8, THREADS>>>(nullptr);
}
