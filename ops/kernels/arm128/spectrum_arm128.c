/* Four frames at a time. */
#include "ops/kernels/spectrum_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

#define KERNEL
typedef int32x4_t vector;
enum {
    WIDTH = 4
};
#include "ops/kernels/spectrum_loops.h"

HELPER vector load_vector(const int32_t *from)
{
    return vld1q_s32(from);
}

HELPER void store_vector(int32_t *to, vector x)
{
    vst1q_s32(to, x);
}

HELPER vector repeated(int32_t x)
{
    return vdupq_n_s32(x);
}

HELPER vector add(vector a, vector b)
{
    return chm_v_add(a, b);
}

HELPER vector subtract(vector a, vector b)
{
    return chm_v_subtract(a, b);
}

HELPER vector half(vector x)
{
    return x >> 1;
}

HELPER lanes times(lanes z, lanes twiddle)
{
    return (lanes){subtract(chm_v_high(z.re, twiddle.re), chm_v_high(z.im, twiddle.im)),
                   add(chm_v_high(z.re, twiddle.im), chm_v_high(z.im, twiddle.re))};
}

#if CHM_ARM64
HELPER vector load_samples(const void *x, uint32_t type, size_t first)
{
    return type == CHIMERA_INT16 ? vshll_n_s16(vld1_s16((const int16_t *)x + first), 16)
                                 : vld1q_s32((const int32_t *)x + first);
}

HELPER void transpose(vector rows[WIDTH])
{
    int32x4x2_t even = vzipq_s32(rows[0], rows[2]), odd = vzipq_s32(rows[1], rows[3]);
    for (size_t i = 0; i < 2; i++) {
        rows[2 * i] = vzip1q_s32(even.val[i], odd.val[i]);
        rows[2 * i + 1] = vzip2q_s32(even.val[i], odd.val[i]);
    }
}

HELPER lanes power_of(lanes z)
{
    chm_longs power = chm_v_add_product(chm_v_product(z.re, z.re), z.im, z.im);
    vector first = (vector)power.first, second = (vector)power.second;
    return (lanes){vuzp1q_s32(first, second), vuzp2q_s32(first, second)};
}
#else
HELPER vector load_samples(const void *x, uint32_t type, size_t first)
{
    return type == CHIMERA_INT16 ? vshlq_n_s32(vldrhq_s32((const int16_t *)x + first), 16)
                                 : vld1q_s32((const int32_t *)x + first);
}

/* Only loads and stores move words between lanes. */
HELPER void transpose(vector rows[WIDTH])
{
    const uint32x4_t column = {0, WIDTH, 2 * WIDTH, 3 * WIDTH};
    int32_t words[WIDTH * WIDTH];
#pragma GCC unroll 4
    for (size_t i = 0; i < WIDTH; i++)
        vst1q_s32(words + WIDTH * i, rows[i]);
#pragma GCC unroll 4
    for (size_t i = 0; i < WIDTH; i++)
        rows[i] = chm_v_gather(words + i, 4, column);
}

HELPER lanes power_of(lanes z)
{
    chm_longs power = chm_v_add_product(chm_v_product(z.re, z.re), z.im, z.im);
    return (lanes){(vector)power.low, (vector)power.high};
}
#endif

/* Two frames at a time, whose four sums fit a 32-bit core's registers. */
static void filter(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                   uint32_t count, uint32_t last_slot)
{
    for (size_t first = 0; first < WIDTH; first += 2) {
        uint64_t low[2] = {0, 0}, high[2] = {0, 0};
        for (const chm_filter_term *term = terms; term < terms + count; term++) {
            if (term->slot > last_slot)
                continue;
            const int32_t *power = data + SLOT * term->slot + first;
#pragma GCC unroll 2
            for (size_t f = 0; f < 2; f++) {
                low[f] += (uint64_t)(uint32_t)power[f] * term->weight;
                high[f] += (uint64_t)(uint32_t)power[WIDTH + f] * term->weight;
            }
        }
        energies[first] = high[0] + (low[0] >> 32);
        energies[first + 1] = high[1] + (low[1] >> 32);
    }
}

const chm_spectrum_kernels chm_spectrum_arm128 = {WIDTH,       apply_window, run_pass,
                                                  find_powers, filter,       NULL};
#endif
