// Packets with no alignment are copied, or cleared where they have expired.
struct Packet {
  unsigned char lifetime, header[11], payload[60];
};

extern "C" __global__ void copy_packets(int count, const Packet *in, Packet *out) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    if (in[i].lifetime < 32) {
      out[i] = Packet{};
    } else {
      out[i] = in[i];
      out[i].lifetime -= 1;
    }
  }
}
