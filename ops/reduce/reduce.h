/* REDUCE gives one result for each line along an axis.
 *
 * Operands: output[outer][inner] of any type, input[outer][length][inner] of any type but uint8.
 * Each line gives a word, which is narrowed:
 * - SUM: chm_round_saturate(the 64-bit sum of element - zero, drop);
 * - EXTREME: the largest element, or the smallest, minus zero;
 * - FIRST_INDEX, LAST_INDEX: where in the line that element is. */
#ifndef CHM_REDUCE_H
#define CHM_REDUCE_H

#include "ops/core/words.h"

/* Format: lines are taken in tiles of up to CHM_REDUCE_TILE that are neighbours in the output. A
 * slice reads at most CHM_REDUCE_SLICE_READS elements: several short tiles, each line of which
 * counts as CHM_REDUCE_LINE_READS longer, or one step along a long tile. Scratch holds a 64-bit
 * tally for each line of a tile. */
enum {
    CHM_REDUCE_TILE = 32,
    CHM_REDUCE_SLICE_READS = 16384,
    CHM_REDUCE_LINE_READS = 2
};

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
