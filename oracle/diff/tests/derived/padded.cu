// CUDA does not say what the padding of a struct holds, so two front ends may differ there.
struct Entry {
  char tag;
  float weight;
};

extern "C" __global__ void weigh(const float *in, Entry *out, float scale) {
  out[threadIdx.x] = Entry{static_cast<char>(threadIdx.x), in[threadIdx.x] * scale + 1.0f};
}
