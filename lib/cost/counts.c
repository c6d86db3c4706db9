#include "lib/cost/counts.h"

uint64_t chm_count_product(uint64_t a, uint64_t b)
{
    return b && a > CHM_COUNTLESS / b ? CHM_COUNTLESS : a * b;
}

uint64_t chm_count_share(uint64_t a, uint64_t b)
{
    return a == CHM_COUNTLESS ? a : (a + b - 1) / b;
}

uint64_t chm_count_scaled(uint64_t a, uint64_t times, uint64_t over)
{
    uint64_t product = chm_count_product(a, times);
    if (product < CHM_COUNTLESS || a == CHM_COUNTLESS)
        return chm_count_share(product, over);
    /* Long multiplication, a bit of `times` at a time, that keeps a quotient and a remainder. */
    uint64_t whole = a / over, part = a % over, quotient = 0, remainder = 0;
    for (uint64_t bit = CHM_COUNTLESS; bit; bit >>= 1) {
        quotient = 2 * quotient + (times & bit ? whole : 0);
        remainder = 2 * remainder + (times & bit ? part : 0);
        for (; remainder >= over; remainder -= over)
            quotient++;
        quotient = chm_lesser(quotient, CHM_COUNTLESS);
    }
    return chm_count_sum(quotient, remainder > 0);
}
