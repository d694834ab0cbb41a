#include "signatures.h"

__device__ int sum_small(signed char a, unsigned char b, short c, unsigned short d, bool e) {
  return a + b + c + d + e;
}

__device__ signed char negate_byte(int x) { return -x; }

__device__ Mixed bump(Mixed m, long long step) {
  m.count += step;
  m.weight *= 2;
  return m;
}

__device__ float4 rotate(float4 v, uchar2 add) { return {v.y + add.x, v.z + add.y, v.w, v.x}; }
