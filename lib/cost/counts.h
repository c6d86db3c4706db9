/* Arithmetic on counts of cycles and bytes, which stick at CHM_COUNTLESS instead of wrapping. */
#ifndef CHM_COST_COUNTS_H
#define CHM_COST_COUNTS_H

#include <stdint.h>

/* No argument may be larger. A plain sum of up to 15 counts therefore fits. */
#define CHM_COUNTLESS (UINT64_C(1) << 60)

static inline uint64_t chm_lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t chm_greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* By how much a is over b, or 0. */
static inline uint64_t chm_excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t chm_count_sum(uint64_t a, uint64_t b)
{
    return chm_lesser(a + b, CHM_COUNTLESS);
}

uint64_t chm_count_product(uint64_t a, uint64_t b);

/* a / b, rounded up. b is not 0. */
uint64_t chm_count_share(uint64_t a, uint64_t b);

/* a * times / over, rounded up, however large the product. `over` is not 0. */
uint64_t chm_count_scaled(uint64_t a, uint64_t times, uint64_t over);

#endif
