#include <cooperative_groups.h>

#include <cuda/barrier>

#pragma nv_diag_suppress static_var_with_dynamic_init

constexpr int THREADS = 64;

__global__ void __launch_bounds__(THREADS) differences(int *out, const int *in, int tiles) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ Barrier gates[2];
  __shared__ alignas(16) int stage[THREADS];
  auto block = cooperative_groups::this_thread_block();
  if (block.thread_rank() < 2) init(&gates[block.thread_rank()], block.size());
  block.sync();
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    cuda::memcpy_async(block, stage, in + tile * THREADS, cuda::aligned_size_t<16>(sizeof stage), gates[0]);
    gates[0].arrive_and_wait();
    out[tile * THREADS + threadIdx.x] = stage[threadIdx.x] ^ stage[(threadIdx.x + 1) % THREADS];
    gates[1].arrive_and_wait();
  }
}

int main() { differences<<<4, THREADS>>>(nullptr, nullptr, 0); }
