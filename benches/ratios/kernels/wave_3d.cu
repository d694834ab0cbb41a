// The wave equation in double precision. Each thread marches along z, and keeps its column in registers.
extern "C" __global__ void wave_3d(int nx, int ny, int nz, const double *now, const double *before, double *next) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 2;
  const int y = blockIdx.y * blockDim.y + threadIdx.y + 2;
  if (x >= nx - 2 || y >= ny - 2) return;
  const long plane = (long)nx * ny;
  long at = y * nx + x + 2 * plane;
  double back2 = now[at - 2 * plane], back1 = now[at - plane], here = now[at], front1 = now[at + plane];
  for (int z = 2; z < nz - 2; z++, at += plane) {
    const double front2 = now[at + 2 * plane];
    double near = now[at - 1] + now[at + 1] + now[at - nx] + now[at + nx] + back1 + front1;
    double far = now[at - 2] + now[at + 2] + now[at - 2 * nx] + now[at + 2 * nx] + back2 + front2;
    next[at] = 2 * here - before[at] + 0.01 * (16 * near - far - 90 * here);
    back2 = back1, back1 = here, here = front1, front1 = front2;
  }
}
