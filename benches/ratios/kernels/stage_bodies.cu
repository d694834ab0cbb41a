// Aligned structs go through shared memory and a private copy that is indexed at run time.
struct alignas(16) Body {
  float transform[16];
  float inertia[9];
  int links[7];
};

extern "C" __global__ void stage_bodies(int count, const Body *bodies, Body *out) {
  __shared__ Body staged[32];
  const int i = blockIdx.x * 32 + threadIdx.x;
  staged[threadIdx.x] = bodies[min(i, count - 1)];
  __syncthreads();
  Body own = staged[threadIdx.x ^ 1];
  for (int link = 0; link < 7; link++) own.transform[own.links[link] & 15] += own.inertia[link];
  if (i < count) out[i] = own;
}
