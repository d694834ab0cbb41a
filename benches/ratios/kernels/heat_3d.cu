// One step of the heat equation on a grid of three dimensions, with a stencil of seven points.
extern "C" __global__ void heat_3d(int nx, int ny, int nz, float rate, const float *in, float *out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= nx || y >= ny || z >= nz) return;
  auto at = [&](int i, int j, int k) { return in[((size_t)k * ny + j) * nx + i]; };
  float next = at(x, y, z);
  if (x > 0 && y > 0 && z > 0 && x < nx - 1 && y < ny - 1 && z < nz - 1) {
    float around = at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1);
    next += rate * (around - 6.0f * next);
  }
  out[((size_t)z * ny + y) * nx + x] = next;
}
