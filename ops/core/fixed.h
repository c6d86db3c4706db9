/* The integer arithmetic that defines every result. Right shifts of negative numbers are
 * arithmetic, and conversions to a signed type wrap, as on every compiler that we support. */
#ifndef CHM_FIXED_H
#define CHM_FIXED_H

#include "chimera.h"

#include <stdbool.h>

static inline uint32_t chm_min(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static inline uint32_t chm_max(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static inline uint32_t chm_divide_up(uint32_t a, uint32_t b)
{
    return a / b + (a % b != 0);
}

/* `tile` is a power of two. */
static inline uint32_t chm_whole_tiles(uint32_t count, uint32_t tile)
{
    return (count + tile - 1) & ~(tile - 1);
}

static inline int32_t chm_clamp(int32_t x, int32_t low, int32_t high)
{
    return x < low ? low : x > high ? high : x;
}

static inline int32_t chm_clamp64(int64_t x, int32_t low, int32_t high)
{
    return x < low ? low : x > high ? high : (int32_t)x;
}

static inline int32_t chm_saturate32(int64_t x)
{
    return chm_clamp64(x, INT32_MIN, INT32_MAX);
}

static inline int32_t chm_wrap_add(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

static inline int32_t chm_wrap_subtract(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

/* a * b / 2^32, rounded down. */
static inline int32_t chm_high_product(int32_t a, int32_t b)
{
#if defined(__thumb__) && !defined(__thumb2__)
    /* Thumb-1 has no long multiply, and the compiler's helper multiplies 64 bits by 64. */
    const int32_t a_low = a & 0xFFFF, a_high = a >> 16, b_low = b & 0xFFFF, b_high = b >> 16;
    const int32_t one = a_high * b_low + (int32_t)((uint32_t)a_low * (uint32_t)b_low >> 16);
    const int32_t other = a_low * b_high + (one & 0xFFFF);
    return a_high * b_high + (one >> 16) + (other >> 16);
#else
    return (int32_t)((int64_t)a * b >> 32);
#endif
}

static inline int64_t chm_long_product(int32_t a, int32_t b)
{
#if defined(__thumb__) && !defined(__thumb2__)
    return (int64_t)((uint64_t)chm_high_product(a, b) << 32 | ((uint32_t)a * (uint32_t)b));
#else
    return (int64_t)a * b;
#endif
}

static inline int64_t chm_wrap_add64(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* The bits that x needs: 0 for 0. */
static inline uint32_t chm_bit_length(uint64_t x)
{
#ifdef __GNUC__
    return x ? 64 - (uint32_t)__builtin_clzll(x) : 0;
#else
    uint32_t length = 0;
    for (; x; x >>= 1)
        length++;
    return length;
#endif
}

/* x / 2^shift to nearest, ties upward, for a shift of 0 to 63. */
static inline int64_t chm_round_shift(int64_t x, uint32_t shift)
{
    return shift ? (x >> shift) + ((x >> (shift - 1)) & 1) : x;
}

/* The factor multiplier / 2^shift. The shift is taken modulo 64, so every value is safe. */
typedef struct chm_factor {
    int32_t multiplier;
    uint32_t shift;
} chm_factor;

/* The native rule: the exact product, rounded once. With a shift above 32 it is a high multiply
 * and a rounding shift, which every target has. */
static inline int64_t chm_rescale(int32_t x, chm_factor factor)
{
    return chm_round_shift(chm_long_product(x, factor.multiplier), factor.shift & 63);
}

/* TFLite's rule for the same factor: a rounded Q31 product, then a shift with ties away from 0. */
static inline int32_t chm_rescale_tflite(int32_t x, chm_factor factor)
{
    uint32_t shift = factor.shift & 63;
    if (shift < 31)
        x = (int32_t)((uint32_t)x << (31 - shift));
    int64_t high = chm_round_shift(chm_long_product(x, factor.multiplier), 31);
    return chm_saturate32(shift > 31 ? chm_round_shift(high - (high < 0), shift - 31) : high);
}

/* The native rule for a 64-bit sum. The factor is multiplier / 2^(shift + drop): `drop` bits are
 * rounded off first, and the compiler picks it so that the rest fits 32 bits. */
static inline int64_t chm_rescale64(int64_t x, uint32_t drop, chm_factor factor)
{
    return chm_rescale(chm_saturate32(chm_round_shift(x, drop & 63)), factor);
}

/* ---- Elements of any type, for loops that are not hot ---- */

static inline uint32_t chm_type_size(uint32_t type)
{
    return type >= CHIMERA_INT32 ? 4 : type == CHIMERA_INT16 ? 2 : 1;
}

static inline bool chm_is_narrow(uint32_t type)
{
    return type == CHIMERA_INT8 || type == CHIMERA_INT16;
}

static inline int32_t chm_get(const void *data, uint32_t type, size_t index)
{
    switch (type) {
    case CHIMERA_INT8:
        return ((const int8_t *)data)[index];
    case CHIMERA_UINT8:
        return ((const uint8_t *)data)[index];
    case CHIMERA_INT16:
        return ((const int16_t *)data)[index];
    default:
        return ((const int32_t *)data)[index];
    }
}

/* Saturates. */
static inline void chm_put(void *data, uint32_t type, size_t index, int64_t value)
{
    switch (type) {
    case CHIMERA_INT8:
        ((int8_t *)data)[index] = (int8_t)chm_clamp64(value, INT8_MIN, INT8_MAX);
        break;
    case CHIMERA_UINT8:
        ((uint8_t *)data)[index] = (uint8_t)chm_clamp64(value, 0, UINT8_MAX);
        break;
    case CHIMERA_INT16:
        ((int16_t *)data)[index] = (int16_t)chm_clamp64(value, INT16_MIN, INT16_MAX);
        break;
    default:
        ((int32_t *)data)[index] = chm_saturate32(value);
    }
}

#endif
