/* Four frames at a time. */
#include "ops/spectrum/spectrum_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

typedef int32x4_t fft_vector_arm128;
enum {
    FRAMES_ARM128 = 4
};

#define FFT(name) fft_##name##_arm128
#define FFT_WIDTH FRAMES_ARM128
#define FFT_CODE
#include "ops/spectrum/spectrum_loops.h"

CHM_INLINE fft_vector_arm128 fft_load_vector_arm128(const int32_t *from)
{
    return vld1q_s32(from);
}

CHM_INLINE void fft_store_vector_arm128(int32_t *to, fft_vector_arm128 x)
{
    vst1q_s32(to, x);
}

CHM_INLINE fft_vector_arm128 fft_repeated_arm128(int32_t x)
{
    return vdupq_n_s32(x);
}

CHM_INLINE fft_vector_arm128 fft_add_arm128(fft_vector_arm128 a, fft_vector_arm128 b)
{
    return chm_v_add(a, b);
}

CHM_INLINE fft_vector_arm128 fft_subtract_arm128(fft_vector_arm128 a, fft_vector_arm128 b)
{
    return chm_v_subtract(a, b);
}

CHM_INLINE fft_vector_arm128 fft_half_arm128(fft_vector_arm128 x)
{
    return x >> 1;
}

CHM_INLINE fft_complex_arm128 fft_times_arm128(fft_complex_arm128 z, fft_complex_arm128 twiddle)
{
    return (fft_complex_arm128){
        fft_subtract_arm128(chm_v_high(z.re, twiddle.re), chm_v_high(z.im, twiddle.im)),
        fft_add_arm128(chm_v_high(z.re, twiddle.im), chm_v_high(z.im, twiddle.re))};
}

#if CHM_ARM_NEON
CHM_INLINE fft_vector_arm128 fft_load_samples_arm128(const void *x, uint32_t type, size_t first)
{
    return type == CHIMERA_INT16 ? vshll_n_s16(vld1_s16((const int16_t *)x + first), 16)
                                 : vld1q_s32((const int32_t *)x + first);
}

CHM_INLINE void fft_transpose_arm128(fft_vector_arm128 rows[FRAMES_ARM128])
{
    int32x4x2_t even = vzipq_s32(rows[0], rows[2]), odd = vzipq_s32(rows[1], rows[3]);
    for (size_t i = 0; i < 2; i++) {
        rows[2 * i] = vzip1q_s32(even.val[i], odd.val[i]);
        rows[2 * i + 1] = vzip2q_s32(even.val[i], odd.val[i]);
    }
}

CHM_INLINE fft_complex_arm128 fft_power_of_arm128(fft_complex_arm128 z)
{
    chm_longs power = chm_v_add_product(chm_v_product(z.re, z.re), z.im, z.im);
    fft_vector_arm128 first = (fft_vector_arm128)power.first,
                      second = (fft_vector_arm128)power.second;
    return (fft_complex_arm128){vuzp1q_s32(first, second), vuzp2q_s32(first, second)};
}
#else
CHM_INLINE fft_vector_arm128 fft_load_samples_arm128(const void *x, uint32_t type, size_t first)
{
    return type == CHIMERA_INT16 ? vshlq_n_s32(vldrhq_s32((const int16_t *)x + first), 16)
                                 : vld1q_s32((const int32_t *)x + first);
}

/* Only loads and stores move words between elements. */
CHM_INLINE void fft_transpose_arm128(fft_vector_arm128 rows[FRAMES_ARM128])
{
    const uint32x4_t column = {0, FRAMES_ARM128, 2 * FRAMES_ARM128, 3 * FRAMES_ARM128};
    int32_t words[FRAMES_ARM128 * FRAMES_ARM128];
#pragma GCC unroll 4
    for (size_t i = 0; i < FRAMES_ARM128; i++)
        vst1q_s32(words + FRAMES_ARM128 * i, rows[i]);
#pragma GCC unroll 4
    for (size_t i = 0; i < FRAMES_ARM128; i++)
        rows[i] = chm_v_gather(words + i, 4, column);
}

CHM_INLINE fft_complex_arm128 fft_power_of_arm128(fft_complex_arm128 z)
{
    chm_longs power = chm_v_add_product(chm_v_product(z.re, z.re), z.im, z.im);
    return (fft_complex_arm128){(fft_vector_arm128)power.low, (fft_vector_arm128)power.high};
}
#endif

#if CHM_ARM_NEON
static void fft_filter_arm128(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                              uint32_t count, uint32_t last_slot)
{
    uint64x2_t low[2] = {0}, high[2] = {0};
    for (const chm_filter_term *term = terms; term < terms + count; term++) {
        if (term->slot > last_slot)
            continue;
        const uint32_t *power = (const uint32_t *)data + (size_t)2 * FRAMES_ARM128 * term->slot;
        uint32x2_t weight = vdup_n_u32(term->weight);
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            low[i] = vmlal_u32(low[i], vld1_u32(power + 2 * i), weight);
            high[i] = vmlal_u32(high[i], vld1_u32(power + FRAMES_ARM128 + 2 * i), weight);
        }
    }
    vst1q_u64(energies, vsraq_n_u64(high[0], low[0], 32));
    vst1q_u64(energies + 2, vsraq_n_u64(high[1], low[1], 32));
}
#else
/* Two frames at a time, whose four sums fit a 32-bit core's registers. */
static void fft_filter_arm128(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                              uint32_t count, uint32_t last_slot)
{
    for (size_t first = 0; first < FRAMES_ARM128; first += 2) {
        uint64_t low[2] = {0, 0}, high[2] = {0, 0};
        for (const chm_filter_term *term = terms; term < terms + count; term++) {
            if (term->slot > last_slot)
                continue;
            const int32_t *power = data + (size_t)2 * FRAMES_ARM128 * term->slot + first;
#pragma GCC unroll 2
            for (size_t f = 0; f < 2; f++) {
                low[f] += (uint64_t)(uint32_t)power[f] * term->weight;
                high[f] += (uint64_t)(uint32_t)power[FRAMES_ARM128 + f] * term->weight;
            }
        }
        energies[first] = high[0] + (low[0] >> 32);
        energies[first + 1] = high[1] + (low[1] >> 32);
    }
}
#endif

const chm_radix_kernels chm_radix_arm128 = {FRAMES_ARM128, fft_run_other_pass_arm128};

const chm_spectrum_kernels chm_spectrum_arm128 = {FRAMES_ARM128,       fft_apply_window_arm128,
                                                  fft_run_pass_arm128, fft_find_powers_arm128,
                                                  fft_filter_arm128,   NULL};

CHM_ARM128_END
#endif
