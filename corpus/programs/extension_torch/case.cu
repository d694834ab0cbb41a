#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

#define CHECK_INPUT(x) TORCH_CHECK(x.is_cuda() && x.is_contiguous(), #x " must be a contiguous CUDA tensor")

struct Step {
  float rate, momentum, decay;
};

template <class T, bool NESTEROV>
__global__ void sgd(T *__restrict__ weights, T *__restrict__ velocity, const T *__restrict__ gradient, Step step,
                    int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  T g = gradient[i] + step.decay * weights[i];
  T v = velocity[i] = step.momentum * velocity[i] + g;
  weights[i] -= step.rate * (NESTEROV ? g + step.momentum * v : v);
}

void sgd_step(torch::Tensor weights, torch::Tensor velocity, torch::Tensor gradient, double rate, bool nesterov) {
  CHECK_INPUT(weights);
  auto stream = at::cuda::getCurrentCUDAStream();
  Step step{(float)rate, 0.9f, 1e-4f};
  int64_t n = weights.numel();
  if (nesterov) {
    sgd<float, true><<<(n + 255) / 256, 256, 0, stream>>>(weights.data_ptr<float>(), velocity.data_ptr<float>(),
                                                          gradient.data_ptr<float>(), step, n);
  } else {
    sgd<double, false><<<(n + 255) / 256, 256, 0, stream>>>(weights.data_ptr<double>(), velocity.data_ptr<double>(),
                                                            gradient.data_ptr<double>(), step, n);
  }
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("sgd_step", &sgd_step, "One step of SGD"); }
