// What nvcc has and clang lacks. clang reads this after its own CUDA headers, and before the user's file.

// For the edits that `mend.rs` makes.
void __warpsmith_host_only();
#define __warpsmith_for_clang(...) __VA_ARGS__
#define __warpsmith_for_nvcc(...)

// Libraries pick their code, and CUB the name of its namespace, by these.
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// For NVPTX, clang drops these attributes with no word. An annotation carries the shape into the IR.
#undef __cluster_dims__
#define __cluster_dims__(...) __attribute__((annotate("warpsmith.cluster_dims", ##__VA_ARGS__)))
#undef __managed__
#define __managed__ __device__

// Loads and stores with a cache hint. clang has a few of them, so the toolkit's get other names.
#define __ldca __warpsmith_ldca
#define __ldcg __warpsmith_ldcg
#define __ldcs __warpsmith_ldcs
#define __ldcv __warpsmith_ldcv
#define __ldlu __warpsmith_ldlu
#define __stcg __warpsmith_stcg
#define __stcs __warpsmith_stcs
#define __stwb __warpsmith_stwb
#define __stwt __warpsmith_stwt
// Of the rest of that header, clang's own are kept.
#define __ldg __warpsmith_ldg
#define __funnelshift_l __warpsmith_funnelshift_l
#define __funnelshift_lc __warpsmith_funnelshift_lc
#define __funnelshift_r __warpsmith_funnelshift_r
#define __funnelshift_rc __warpsmith_funnelshift_rc
#undef __SM_32_INTRINSICS_HPP__
#include <sm_32_intrinsics.hpp>
#undef __ldg
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc

// These are templates so that they give way where a later clang has its own.
#define __WARPSMITH_SUPPLIED template <class = void> __device__ inline

__WARPSMITH_SUPPLIED float __tanhf(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

#if __CUDA_ARCH__ >= 800
__WARPSMITH_SUPPLIED int __reduce_add_sync(unsigned mask, int value) { return __nvvm_redux_sync_add(value, mask); }
// The property is a hint to the cache.
__WARPSMITH_SUPPLIED void *__nv_associate_access_property(const void *address, unsigned long long) {
  return const_cast<void *>(address);
}
#endif

#if __CUDA_ARCH__ >= 1000
#define __WARPSMITH_PAIRED(rounding)                                                      \
  __WARPSMITH_SUPPLIED float2 __fadd2_##rounding(float2 a, float2 b) {                    \
    return {__fadd_##rounding(a.x, b.x), __fadd_##rounding(a.y, b.y)};                    \
  }                                                                                       \
  __WARPSMITH_SUPPLIED float2 __fmul2_##rounding(float2 a, float2 b) {                    \
    return {__fmul_##rounding(a.x, b.x), __fmul_##rounding(a.y, b.y)};                    \
  }                                                                                       \
  __WARPSMITH_SUPPLIED float2 __ffma2_##rounding(float2 a, float2 b, float2 c) {          \
    return {__fmaf_##rounding(a.x, b.x, c.x), __fmaf_##rounding(a.y, b.y, c.y)};          \
  }
__WARPSMITH_PAIRED(rn)
__WARPSMITH_PAIRED(rz)
__WARPSMITH_PAIRED(rd)
__WARPSMITH_PAIRED(ru)
#endif

// The toolkit declares these, and leaves them to nvcc.
extern "C" {
__device__ inline unsigned short __nv_bswap16_impl(unsigned short x) { return __builtin_bswap16(x); }
__device__ inline unsigned __nv_bswap32_impl(unsigned x) { return __builtin_bswap32(x); }
__device__ inline unsigned long long __nv_bswap64_impl(unsigned long long x) { return __builtin_bswap64(x); }
}

// nvcc gives host code these too. They never run, and need only have the right type.
#define __WARPSMITH_ON_HOST(name) template <class A, class B> __host__ auto name(A a, B b) -> decltype(a * b);
__WARPSMITH_ON_HOST(min)
__WARPSMITH_ON_HOST(max)
using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;
