// A weighted sum of the 27 cells round each one, clamped at the faces.
__constant__ float weights[4] = {0.25f, 0.0625f, 0.0234375f, 0.01171875f};

extern "C" __global__ void box_3d(int nx, int ny, int nz, const float *__restrict__ in, float *__restrict__ out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= nx || y >= ny || z >= nz) return;
  float sum = 0;
#pragma unroll
  for (int dz = -1; dz <= 1; dz++)
#pragma unroll
    for (int dy = -1; dy <= 1; dy++)
#pragma unroll
      for (int dx = -1; dx <= 1; dx++) {
        int i = min(max(x + dx, 0), nx - 1), j = min(max(y + dy, 0), ny - 1), k = min(max(z + dz, 0), nz - 1);
        sum += weights[abs(dx) + abs(dy) + abs(dz)] * in[(k * ny + j) * nx + i];
      }
  out[(z * ny + y) * nx + x] = sum;
}
