// C = A x B for square matrices of halves, with B stored column by column. A block of 128 threads makes a tile of 128 by
// 128. The target's __CUDA_ARCH__ picks the instruction: `mma`, `wgmma` or `tcgen05.mma`.
typedef unsigned u32;
typedef unsigned long long u64;
enum { TILE = 128, DEPTH = 32, CHUNKS = DEPTH / 8 };
#define SHARED __attribute__((address_space(3), aligned(128)))
#define UNROLLED _Pragma("unroll") for
#define ADDRESS(variable) ((u32)(u64) & (variable))

// Eight rows of 16 bytes lie together, as a descriptor with no swizzle wants them.
static SHARED char left[TILE * DEPTH * 2], right[TILE * DEPTH * 2];

static u32 place(u32 row, u32 chunk) { return row / 8 * CHUNKS * 128 + chunk * 128 + row % 8 * 16; }

static u64 descriptor(u32 address) { return (u64)(CHUNKS * 8) << 32 | 8 << 16 | address >> 4; }

static void stage(u32 to, const short *from, u32 size, u32 thread) {
  UNROLLED(u32 row = thread / CHUNKS, round = 0; round < CHUNKS; round++, row += TILE / CHUNKS) {
    const u32 chunk = thread % CHUNKS;
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + place(row, chunk)),
                     "l"((__attribute__((address_space(1))) const short *)from + row * size + chunk * 8));
  }
}

// Eight columns of sixteen rows, as `mma` and `wgmma` leave them.
static void put(float *to, const float *sums, u32 size, u32 lane) {
  UNROLLED(u32 i = 0; i < 4; i++) to[(lane / 4 + i / 2 * 8) * size + lane % 4 * 2 + i % 2] = sums[i];
}

#define FOUR(s, i) "+f"(s[i]), "+f"(s[i + 1]), "+f"(s[i + 2]), "+f"(s[i + 3])
#define SIXTEEN(s, i) FOUR(s, i), FOUR(s, i + 4), FOUR(s, i + 8), FOUR(s, i + 12)
#define TO_31                                                                                                          \
  "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}"

__attribute__((nvptx_kernel)) void product(const short *a, const short *b, float *c, u32 size) {
  const u32 thread = __nvvm_read_ptx_sreg_tid_x(), warp = thread / 32, lane = thread % 32;
  const u32 top = __nvvm_read_ptx_sreg_ctaid_x() * TILE, first = __nvvm_read_ptx_sreg_ctaid_y() * TILE;
  float sums[4][32] = {};
  c += top * size + first;
#if __CUDA_ARCH__ >= 1000
  static SHARED u32 cells;
  static SHARED u64 done;
  if (warp == 0) __asm__ volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 128;" ::"r"(ADDRESS(cells)) : "memory");
  if (thread == 0) __asm__ volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(ADDRESS(done)));
#endif
  for (u32 k = 0; k < size; k += DEPTH) {
    __syncthreads();
    stage(ADDRESS(left), a + top * size + k, size, thread);
    stage(ADDRESS(right), b + first * size + k, size, thread);
    __asm__ volatile("cp.async.wait_all;");
#if __CUDA_ARCH__ >= 900
    __asm__ volatile("fence.proxy.async;");
#endif
    __syncthreads();
    UNROLLED(u32 chunk = 0; chunk < CHUNKS; chunk += 2) {
#if __CUDA_ARCH__ >= 1000
      const u64 fixed = 1ull << 46;
      if (thread == 0)
        __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0;"
                         " tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, 0x08200010, p; }" ::"r"(cells),
                         "l"(fixed | descriptor(ADDRESS(left) + place(0, chunk))),
                         "l"(fixed | descriptor(ADDRESS(right) + place(0, chunk))), "r"(k + chunk));
#elif __CUDA_ARCH__ >= 900
      __asm__ volatile("wgmma.fence.sync.aligned;");
      UNROLLED(u32 part = 0; part < 4; part++)
      __asm__ volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " TO_31 ", %32, %33, 1, 1, 1, 0, 0;"
                       : SIXTEEN(sums[part], 0), SIXTEEN(sums[part], 16)
                       : "l"(descriptor(ADDRESS(left) + place(part / 2 * 64, chunk))),
                         "l"(descriptor(ADDRESS(right) + place(part % 2 * 64, chunk))));
#else
      u32 x[4][4], y[4][4];
      UNROLLED(u32 i = 0; i < 4; i++) {
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                         : "=r"(x[i][0]), "=r"(x[i][1]), "=r"(x[i][2]), "=r"(x[i][3])
                         : "r"(ADDRESS(left) + place(warp / 2 * 64 + i * 16 + lane % 16, chunk + lane / 16)));
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                         : "=r"(y[i][0]), "=r"(y[i][1]), "=r"(y[i][2]), "=r"(y[i][3])
                         : "r"(ADDRESS(right) + place(warp % 2 * 64 + i * 16 + lane % 16, chunk + lane / 16)));
      }
      UNROLLED(u32 i = 0; i < 4; i++) UNROLLED(u32 j = 0; j < 8; j++)
      __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                       : FOUR(sums[i], 4 * j)
                       : "r"(x[i][0]), "r"(x[i][1]), "r"(x[i][2]), "r"(x[i][3]), "r"(y[j / 2][j % 2]), "r"(y[j / 2][j % 2 + 2]));
#endif
    }
#if __CUDA_ARCH__ >= 1000
    if (thread == 0) __asm__ volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(ADDRESS(done)));
    __asm__ volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(ADDRESS(done)),
                     "r"(k / DEPTH % 2));
#elif __CUDA_ARCH__ >= 900
    __asm__ volatile("wgmma.commit_group.sync.aligned;");
    __asm__ volatile("wgmma.wait_group.sync.aligned 0;");
#endif
  }
  UNROLLED(u32 part = 0; part < 4; part++) {
#if __CUDA_ARCH__ >= 1000
    __asm__ volatile("tcgen05.ld.sync.aligned.32x32b.x32.b32 " TO_31 ", [%32];"
                     : SIXTEEN(sums[part], 0), SIXTEEN(sums[part], 16)
                     : "r"(cells + (warp << 21) + part * 32));
    __asm__ volatile("tcgen05.wait::ld.sync.aligned;");
    UNROLLED(u32 j = 0; j < 32; j++) c[thread * size + part * 32 + j] = sums[part][j];
#else
    const u32 corner = __CUDA_ARCH__ >= 900 ? (part / 2 * 64 + warp * 16) * size + part % 2 * 64
                                            : (warp / 2 * 64 + part * 16) * size + warp % 2 * 64;
    UNROLLED(u32 j = 0; j < 8; j++) put(c + corner + 8 * j, sums[part] + 4 * j, size, lane);
#endif
  }
#if __CUDA_ARCH__ >= 1000
  __syncthreads();
  if (warp == 0) __asm__ volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 128;" ::"r"(cells));
#endif
}
