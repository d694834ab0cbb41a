// Records of 208 bytes are copied in a new order, and one field of each is changed on the way.
struct Record {
  double position[3], velocity[3];
  float history[32];
  int tags[7];
  int moves;
};

extern "C" __global__ void gather_records(int count, int stride, const Record *from, Record *to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  Record record = from[i * stride % count];
  record.moves++;
  to[i] = record;
}
