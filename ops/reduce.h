/* REDUCE gives one result for each line along an axis.
 *
 * Operands: output[outer][inner] of any type, input[outer][length][inner] of any type but uint8.
 * Each line gives a word, which is narrowed:
 * - SUM: chm_settle(the 64-bit sum of element - zero, drop);
 * - EXTREME: the largest element, or the smallest, minus zero;
 * - FIRST_INDEX, LAST_INDEX: where in the line that element is. */
#ifndef CHM_REDUCE_H
#define CHM_REDUCE_H

#include "ops/words.h"

typedef enum chm_reduce_mode {
    CHM_REDUCE_SUM,
    CHM_REDUCE_EXTREME,
    CHM_REDUCE_FIRST_INDEX,
    CHM_REDUCE_LAST_INDEX,
    CHM_REDUCE_MODES
} chm_reduce_mode;

typedef struct chm_reduce_params {
    uint32_t mode;
    uint32_t smallest; /* 0 or 1 */
    uint32_t outer;
    uint32_t length;
    uint32_t inner;
    int32_t zero;
    uint32_t drop;
    chm_narrowing narrowing;
} chm_reduce_params;

CHIMERA_API extern const chimera_op chimera_op_reduce;

#endif
