#include "signatures.h"

extern "C" __global__ void calls(int *out) {
  out[0] = sum_small(-3, 200, -1000, 60000, true);
  out[1] = negate_byte(5);
  Mixed m = bump({-7, 40, 50000, 1.5}, 2);
  out[2] = m.tag;
  out[3] = m.count;
  out[4] = m.low;
  out[5] = m.weight;
  float4 v = rotate({1, 2, 3, 4}, {10, 200});
  out[6] = v.x;
  out[7] = v.y;
  out[8] = v.z;
  out[9] = v.w;
}
