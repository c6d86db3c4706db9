/* FUNCTION evaluates a piecewise polynomial.
 *
 * Operands: output[count] and input[count] of any types, and int32 rows of `segments` entries each:
 * starts, gains, then the degree + 1 coefficients, highest power first. For a word x, which is the
 * input element as it is:
 *
 *     i = 0; for each power of two h under `segments`, falling: if (starts[i + h] <= x) i += h
 *     t = (x - starts[i]) * gains[i] - 2^31
 *     y = the first coefficient[i]; for each later one: y = (y * t >> 31) + coefficient[i]
 *
 * The product y * t has 64 bits, and all else wraps to 32. y is then narrowed. */
#ifndef CHM_FUNCTION_H
#define CHM_FUNCTION_H

#include "ops/core/words.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_FUNCTION_LANE = 4096
};

enum {
    CHM_MAX_DEGREE = 7,
    CHM_MAX_SEGMENTS = 1024
};

typedef struct chm_function_params {
    uint32_t count;
    uint32_t segments; /* a power of two, at least 8 */
    uint32_t degree;
    chm_narrowing narrowing;
} chm_function_params;

/* y for the segment whose start is segment[0], in rows that are `segments` apart. */
static inline int32_t chm_segment_value(const int32_t *segment, size_t segments, uint32_t degree,
                                        int32_t x)
{
    int32_t t =
        (int32_t)(((uint32_t)x - (uint32_t)*segment) * (uint32_t)segment[segments] ^ 0x80000000U);
    segment += 2 * segments;
    int32_t y = *segment;
    while (degree--) {
        segment += segments;
        y = chm_wrap_add((int32_t)(chm_long_product(y, t) >> 31), *segment);
    }
    return y;
}

CHIMERA_API extern const chimera_op chimera_op_function;

#endif
