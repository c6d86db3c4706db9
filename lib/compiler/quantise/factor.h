/* Real multipliers in fixed point. */
#ifndef CHM_FACTOR_H
#define CHM_FACTOR_H

#include "ops/core/fixed.h"

/* The nearest factor with a 31-bit multiplier; for a positive value, the one that TFLite picks. */
chm_factor chm_factor_of(double value);

#endif
