__global__ void reverse(int *data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  // A __syncthreads() is missing here.
  data[threadIdx.x] = tile[63 - threadIdx.x];
}
