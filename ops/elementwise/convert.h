/* CONVERT changes the format of elements: it widens each, then narrows it.
 *
 * Operands: output[count], input[count], of any types. */
#ifndef CHM_CONVERT_H
#define CHM_CONVERT_H

#include "ops/core/words.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_CONVERT_LANE = 4096
};

typedef struct chm_convert_params {
    uint32_t count;
    chm_widening widening;
    chm_narrowing narrowing;
} chm_convert_params;

CHIMERA_API extern const chimera_op chimera_op_convert;

#endif
