#include <math.h>

// (batch, time, heads, size) to (batch, heads, time, size).
__global__ void split_heads(float *out, const float *in, int batch, int time, int heads, int size) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= batch * heads * time * size) return;
  int d = i % size, t = i / size % time, h = i / (size * time) % heads, b = i / (size * time * heads);
  out[i] = __ldcs(&in[((b * time + t) * heads + h) * size + d]);
}

__global__ void causal_scores(float *scores, const float *qkv, int batch, int time, int channels, int heads) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= batch * heads * time * time) return;
  int key = i % time, query = i / time % time, h = i / (time * time) % heads, b = i / (time * time * heads);
  if (key > query) {
    scores[i] = -INFINITY;
    return;
  }
  int size = channels / heads;
  const float *q = qkv + (b * time + query) * 3 * channels + h * size;
  const float *k = qkv + (b * time + key) * 3 * channels + channels + h * size;
  float dot = 0.0f;
  for (int d = 0; d < size; d++) dot += q[d] * k[d];
  scores[i] = dot / sqrtf(size);
}

int main() {
  split_heads<<<96, 256>>>(nullptr, nullptr, 0, 64, 12, 32);
  causal_scores<<<192, 256>>>(nullptr, nullptr, 0, 64, 384, 12);
}
