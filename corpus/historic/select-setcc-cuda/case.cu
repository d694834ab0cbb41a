// The CUDA form of ../select-setcc/case.ll.
extern "C" __global__ void select_setcc(float *levels, float *clamped) {
  const int id = blockDim.x * blockIdx.x + threadIdx.x;
  const float level = (id & 15) == 0 ? 0.0f : -1.0f;
  levels[id] = level - 2.0f;
  clamped[id] = (level < 0.0f ? 0.0f : level) + 2.0f;
}
