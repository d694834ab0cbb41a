// A weighted sum of the 27 cells round each inner one, which are found from the centre by strides.
extern "C" __global__ void smooth_3d(int nx, int ny, int nz, const float *in, float *out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1;
  const int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  const int z = blockIdx.z * blockDim.z + threadIdx.z + 1;
  if (x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
  const int plane = nx * ny, at = z * plane + y * nx + x;
  float sum = 0;
#pragma unroll
  for (int dz = -1; dz <= 1; dz++)
#pragma unroll
    for (int dy = -1; dy <= 1; dy++)
#pragma unroll
      for (int dx = -1; dx <= 1; dx++) sum += in[at + dx + dy * nx + dz * plane] / (8 << (dx * dx + dy * dy + dz * dz));
  out[at] = sum;
}
