#include "lib/compiler/quantise/factor.h"

#include <math.h>

chm_factor chm_factor_of(double value)
{
    int exponent;
    if (!(fabs(value) < 0x1p31))
        return (chm_factor){value < 0 ? -INT32_MAX : INT32_MAX, 0};
    double multiplier = round(ldexp(frexp(value, &exponent), 31));
    if (fabs(multiplier) == 0x1p31) {
        multiplier /= 2;
        exponent++;
    }
    if (exponent > 31)
        return (chm_factor){value < 0 ? -INT32_MAX : INT32_MAX, 0};
    if (exponent < -31)
        return (chm_factor){(int32_t)round(ldexp(value, 62)), 62};
    return (chm_factor){(int32_t)multiplier, (uint32_t)(31 - exponent)};
}
