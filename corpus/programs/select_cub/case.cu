#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_reduce.cuh>

template <int THREADS, int ITEMS>
__global__ void __launch_bounds__(THREADS) keep_odd(int *out, int *kept, const int *in) {
  using Load = cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, THREADS>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Scan::TempStorage scan;
  } storage;
  int values[ITEMS], places[ITEMS], total, start = blockIdx.x * THREADS * ITEMS;
  Load(storage.load).Load(in + start, values);
  __syncthreads();
  for (int k = 0; k < ITEMS; k++) places[k] = values[k] & 1;
  Scan(storage.scan).ExclusiveSum(places, places, total);
  for (int k = 0; k < ITEMS; k++) {
    if (values[k] & 1) out[start + places[k]] = values[k];
  }
  if (threadIdx.x == 0) kept[blockIdx.x] = total;
}

__global__ void largest(int *index, const float *scores) {
  using Pair = cub::KeyValuePair<int, float>;
  using Reduce = cub::BlockReduce<Pair, 256>;
  __shared__ Reduce::TempStorage storage;
  int i = blockIdx.x * 256 + threadIdx.x;
  Pair best = Reduce(storage).Reduce(Pair(i, scores[i]), cub::ArgMax());
  if (threadIdx.x == 0) index[blockIdx.x] = best.key;
}

int main() {
  int *data = nullptr;
  size_t bytes = 0;
  keep_odd<128, 4><<<8, 128>>>(data, data, data);
  largest<<<4, 256>>>(data, nullptr);
  cub::DeviceReduce::Sum(nullptr, bytes, data, data, 8);
}
