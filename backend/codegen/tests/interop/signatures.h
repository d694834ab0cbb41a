struct Mixed {
  signed char tag;
  int count;
  unsigned short low;
  double weight;
};

extern "C" {
__device__ int sum_small(signed char a, unsigned char b, short c, unsigned short d, bool e);
__device__ signed char negate_byte(int x);
__device__ Mixed bump(Mixed m, long long step);
__device__ float4 rotate(float4 v, uchar2 add);
}
