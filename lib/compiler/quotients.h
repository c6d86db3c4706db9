/* Arithmetic on places along an axis, which may be negative. */
#ifndef CHM_QUOTIENTS_H
#define CHM_QUOTIENTS_H

#include "lib/base/numbers.h"

static inline int64_t chm_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t chm_most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* `b` is positive. */
static inline int64_t chm_floor_quotient(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static inline int64_t chm_ceiling_quotient(int64_t a, int64_t b)
{
    return -chm_floor_quotient(-a, b);
}

/* The greatest common one. Neither is negative. */
static inline int64_t chm_shared_divisor(int64_t a, int64_t b)
{
    return (int64_t)chm_common_divisor((size_t)a, (size_t)b);
}

#endif
