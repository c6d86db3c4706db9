/* What the AVX-512 kernels share. Include it only where CHM_X86 is 1. */
#ifndef CHM_AVX512_H
#define CHM_AVX512_H

#include "ops/core/op.h"

#include <immintrin.h>

#define CHM_AVX512_CODE                                                                            \
    CHM_UNROLLING __attribute__((target("avx512f,avx512bw,avx512cd,avx512dq,avx512vl,"             \
                                        "avx512vnni")))

/* With a sanitizer or emulated intrinsics, a kernel that is unrolled for each of many shapes takes
 * minutes to compile. */
#if defined(SIMDE_VERSION) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CHM_AVX512_COMPACT 1
#elif defined(__has_feature)
#define CHM_AVX512_COMPACT (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define CHM_AVX512_COMPACT 0
#endif

/* For sums that a loop carries. As __m512i, gcc keeps each in two registers and runs out. */
typedef uint32_t chm_avx512_sums __attribute__((vector_size(64)));

/* A mask of the first `count` elements, or of all 64. */
CHM_INLINE uint64_t chm_avx512_first(size_t count)
{
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* Only a hint, so the address may lie outside any operand. */
CHM_INLINE void chm_avx512_prefetch(uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)address, 0, 2);
}

/* As chm_avx2_load_odd_words. */
CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_load_odd_words(const void *from)
{
    __asm__("" : "+r"(from));
    return _mm512_castps_si512(_mm512_movehdup_ps(_mm512_loadu_ps(from)));
}

/* The high words of the 64-bit results for the even and the odd elements, back in element order. */
CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_high_words(__m512i even, __m512i odd)
{
    return _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

CHM_AVX512_CODE CHM_INLINE __m512i chm_avx512_high_product(__m512i a, __m512i b)
{
    __m512i odd = _mm512_mul_epi32(_mm512_shuffle_epi32(a, _MM_PERM_DDBB),
                                   _mm512_shuffle_epi32(b, _MM_PERM_DDBB));
    return chm_avx512_high_words(_mm512_mul_epi32(a, b), odd);
}

#endif
