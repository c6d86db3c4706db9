/* Forced into the AVX-512 and AVX-VNNI kernels by .ci/emulation.sh, so that they run on any AVX2
 * processor. SIMDe supplies most intrinsics; those that its version 0.7.4 lacks follow. */
#ifndef CHM_EMULATED_INTRINSICS_H
#define CHM_EMULATED_INTRINSICS_H

#include <immintrin.h>
#include <stdbool.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* Its alias for this one has the wrong parameters. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

/* Empties the kernels' attributes. */
#define target(features)
#define optimize(level)

/* A register of any width. Lane sizes below are in bytes. */
typedef union any_vector {
    __m512i z;
    __m256i y;
    __m128i x;
    unsigned char bytes[64];
} any_vector;

#define XMM(value) ((any_vector){.x = (value)})
#define YMM(value) ((any_vector){.y = (value)})
#define ZMM(value) ((any_vector){.z = (value)})

static inline int64_t lane_get(any_vector a, int size, int index, bool is_signed)
{
    uint64_t bits = 0;
    memcpy(&bits, a.bytes + size * index, size);
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

static inline void lane_put(any_vector *a, int size, int index, int64_t value)
{
    memcpy(a->bytes + size * index, &value, size);
}

static inline any_vector lanes_resize(any_vector a, int from, int to, bool is_signed)
{
    any_vector result = {.bytes = {0}};
    for (int i = 0; i < 64 / (from > to ? from : to); i++)
        lane_put(&result, to, i, lane_get(a, from, i, is_signed));
    return result;
}

static inline any_vector lanes_leading_zeros(any_vector a)
{
    for (int i = 0; i < 8; i++) {
        uint64_t x = (uint64_t)lane_get(a, 8, i, false);
        lane_put(&a, 8, i, x ? __builtin_clzll(x) : 64);
    }
    return a;
}

static inline any_vector lanes_shift_right(any_vector a, any_vector counts, int size)
{
    for (int i = 0; i < 64 / size; i++) {
        uint64_t count = (uint64_t)lane_get(counts, size, i, false);
        lane_put(&a, size, i, lane_get(a, size, i, true) >> (count < 63 ? count : 63));
    }
    return a;
}

static inline any_vector lanes_shuffle(any_vector a, int order)
{
    any_vector result;
    for (int i = 0; i < 16; i++)
        lane_put(&result, 4, i, lane_get(a, 4, i / 4 * 4 + (order >> i % 4 * 2 & 3), false));
    return result;
}

static inline any_vector lanes_high_product(any_vector a, any_vector b)
{
    for (int i = 0; i < 32; i++)
        lane_put(&a, 2, i, lane_get(a, 2, i, false) * lane_get(b, 2, i, false) >> 16);
    return a;
}

static inline int64_t lanes_sum(any_vector a, int size)
{
    uint64_t sum = 0;
    for (int i = 0; i < 64 / size; i++)
        sum += (uint64_t)lane_get(a, size, i, true);
    return (int64_t)sum;
}

static inline int32_t lanes_extreme(any_vector a, int sign, bool is_signed)
{
    int64_t best = lane_get(a, 4, 0, is_signed);
    for (int i = 1; i < 16; i++)
        if (sign * lane_get(a, 4, i, is_signed) > sign * best)
            best = lane_get(a, 4, i, is_signed);
    return (int32_t)best;
}

/* Like the instructions, these touch only the lanes that the mask selects. */
static inline void lanes_copy(void *to, const void *from, uint64_t mask, int size, int count)
{
    for (int i = 0; i < count; i++)
        if (mask >> i & 1)
            memcpy((char *)to + size * i, (const char *)from + size * i, size);
}

static inline any_vector lanes_load(const void *from, uint64_t mask, int size, int count)
{
    any_vector result = {.bytes = {0}};
    lanes_copy(result.bytes, from, mask, size, count);
    return result;
}

#define _mm_mask_storeu_epi8(to, mask, a) lanes_copy(to, XMM(a).bytes, mask, 1, 16)
#define _mm_mask_storeu_epi16(to, mask, a) lanes_copy(to, XMM(a).bytes, mask, 2, 8)
#define _mm_maskz_loadu_epi8(mask, from) lanes_load(from, mask, 1, 16).x
#define _mm_maskz_loadu_epi16(mask, from) lanes_load(from, mask, 2, 8).x

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32
#define _mm256_mask_loadu_epi8(rest, mask, from)                                                   \
    _mm256_mask_mov_epi8(rest, mask, _mm256_maskz_loadu_epi8(mask, from))
#define _mm256_mask_storeu_epi8(to, mask, a) lanes_copy(to, YMM(a).bytes, mask, 1, 32)
#define _mm256_mask_storeu_epi16(to, mask, a) lanes_copy(to, YMM(a).bytes, mask, 2, 16)
#define _mm256_mask_storeu_epi32(to, mask, a) lanes_copy(to, YMM(a).bytes, mask, 4, 8)
#define _mm256_maskz_loadu_epi8(mask, from) lanes_load(from, mask, 1, 32).y
#define _mm256_maskz_loadu_epi16(mask, from) lanes_load(from, mask, 2, 16).y
#define _mm256_maskz_loadu_epi32(mask, from) lanes_load(from, mask, 4, 8).y

#define _mm512_cmplt_epu32_mask(a, b) (__mmask16) ~_mm512_cmpge_epu32_mask(a, b)
#define _mm512_cvtepi8_epi32(a) lanes_resize(XMM(a), 1, 4, true).z
#define _mm512_cvtepi16_epi32(a) lanes_resize(YMM(a), 2, 4, true).z
#define _mm512_cvtepi32_epi8(a) lanes_resize(ZMM(a), 4, 1, true).x
#define _mm512_cvtepi32_epi16(a) lanes_resize(ZMM(a), 4, 2, true).y
#define _mm512_cvtepi32_epi64(a) lanes_resize(YMM(a), 4, 8, true).z
#define _mm512_cvtepu8_epi32(a) lanes_resize(XMM(a), 1, 4, false).z
#define _mm512_cvtepu16_epi32(a) lanes_resize(YMM(a), 2, 4, false).z
#define _mm512_lzcnt_epi64(a) lanes_leading_zeros(ZMM(a)).z
#define _mm512_mask_shuffle_epi32(rest, mask, a, order)                                            \
    _mm512_mask_mov_epi32(rest, mask, _mm512_shuffle_epi32(a, order))
#define _mm512_mask_sllv_epi64(rest, mask, a, counts)                                              \
    _mm512_mask_mov_epi64(rest, mask, _mm512_sllv_epi64(a, counts))
#define _mm512_mask_storeu_epi8(to, mask, a) lanes_copy(to, ZMM(a).bytes, mask, 1, 64)
#define _mm512_mask_storeu_epi16(to, mask, a) lanes_copy(to, ZMM(a).bytes, mask, 2, 32)
#define _mm512_mask_storeu_epi32(to, mask, a) lanes_copy(to, ZMM(a).bytes, mask, 4, 16)
#define _mm512_maskz_loadu_epi8(mask, from) lanes_load(from, mask, 1, 64).z
#define _mm512_maskz_loadu_epi16(mask, from) lanes_load(from, mask, 2, 32).z
#define _mm512_maskz_loadu_epi32(mask, from) lanes_load(from, mask, 4, 16).z
#define _mm512_maskz_sub_epi16(mask, a, b) _mm512_maskz_mov_epi16(mask, _mm512_sub_epi16(a, b))
#define _mm512_movehdup_ps(a)                                                                      \
    _mm512_castsi512_ps(_mm512_shuffle_epi32(_mm512_castps_si512(a), _MM_PERM_DDBB))
#define _mm512_mulhi_epu16(a, b) lanes_high_product(ZMM(a), ZMM(b)).z
#define _mm512_reduce_add_epi32(a) ((int32_t)lanes_sum(ZMM(a), 4))
#define _mm512_reduce_add_epi64(a) lanes_sum(ZMM(a), 8)
#define _mm512_reduce_max_epi32(a) lanes_extreme(ZMM(a), 1, true)
#define _mm512_reduce_max_epu32(a) (uint32_t) lanes_extreme(ZMM(a), 1, false)
#define _mm512_reduce_min_epi32(a) lanes_extreme(ZMM(a), -1, true)
#define _mm512_shuffle_epi32(a, order) lanes_shuffle(ZMM(a), order).z
#define _mm512_srai_epi32(a, count) _mm512_srav_epi32(a, _mm512_set1_epi32(count))
#define _mm512_srai_epi64(a, count) _mm512_srav_epi64(a, _mm512_set1_epi64(count))
#define _mm512_srav_epi32(a, counts) lanes_shift_right(ZMM(a), ZMM(counts), 4).z
#define _mm512_srav_epi64(a, counts) lanes_shift_right(ZMM(a), ZMM(counts), 8).z

#endif
