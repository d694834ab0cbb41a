// The two nearest centres of each point, as k-means and feature matching need them.
extern "C" __global__ void nearest_centres(int points, int centres, const float4 *point, const float4 *centre, int2 *nearest,
                                           float *ratio) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= points) return;
  const float4 p = point[i];
  float first = INFINITY, second = INFINITY;
  int2 found = {-1, -1};
  for (int c = 0; c < centres; c++) {
    const float4 q = centre[c];
    const float dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z, dw = p.w - q.w;
    const float distance = dx * dx + dy * dy + dz * dz + dw * dw;
    if (distance < first) {
      second = first, found.y = found.x;
      first = distance, found.x = c;
    } else if (distance < second) {
      second = distance, found.y = c;
    }
  }
  nearest[i] = found;
  ratio[i] = first / second;
}
