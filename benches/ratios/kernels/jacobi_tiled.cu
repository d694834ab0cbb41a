// A Jacobi sweep in three dimensions, through a tile of shared memory with a halo.
constexpr int TILE = 8;

extern "C" __global__ void jacobi_tiled(int nx, int ny, int nz, const float *u, const float *f, float *out) {
  __shared__ float tile[TILE + 2][TILE + 2];
  const int tx = threadIdx.x + 1, ty = threadIdx.y + 1;
  const int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  const bool inside = x < nx && y < ny;
  for (int z = 0; z < nz; z++) {
    const int at = x + nx * (y + ny * z);
    __syncthreads();
    if (inside) {
      tile[ty][tx] = u[at];
      if (tx == 1) tile[ty][0] = x > 0 ? u[at - 1] : 0;
      if (ty == 1) tile[0][tx] = y > 0 ? u[at - nx] : 0;
      if (tx == TILE || x == nx - 1) tile[ty][tx + 1] = x < nx - 1 ? u[at + 1] : 0;
      if (ty == TILE || y == ny - 1) tile[ty + 1][tx] = y < ny - 1 ? u[at + nx] : 0;
    }
    __syncthreads();
    if (inside) {
      float below = z > 0 ? u[at - nx * ny] : 0, above = z < nz - 1 ? u[at + nx * ny] : 0;
      out[at] = (tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty - 1][tx] + tile[ty + 1][tx] + below + above - f[at]) / 6;
    }
  }
}
