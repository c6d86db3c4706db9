/* MATMUL multiplies two computed tensors: output[i][m][n] comes from the rows a[i][m] and b[i][n].
 *
 * Operands: output[batch][rows][columns] of any type, a[batches[0]][rows][depth] and
 * b[batches[1]][columns][depth], both int8 or both of 32 bits. `batch` is the larger of `batches`,
 * and the other is the same or 1. Each pair of rows gives a word, which is narrowed:
 * - int8: the 32-bit sum of (a - zeros[0]) * (b - zeros[1]), with zeros read as int8;
 * - 32 bits: chm_round_saturate(the 64-bit sum of (a >> trim) * (b >> trim), drop).
 * If `tflite` is set, chm_rescale_tflite applies the narrowing's factor instead. */
#ifndef CHM_MATMUL_H
#define CHM_MATMUL_H

#include "ops/core/words.h"

/* Format: a lane has as many outputs as fit in CHM_MATMUL_LANE_MACS, or one; and one step. An
 * output costs its depth, and CHM_MATMUL_OUTPUT_MACS for narrowing it. */
enum {
    CHM_MATMUL_LANE_MACS = 65536,
    CHM_MATMUL_OUTPUT_MACS = 8
};

typedef struct chm_dot_rule {
    uint32_t depth;
    int32_t zeros[2];
    uint32_t trim; /* under 32 */
    uint32_t drop;
} chm_dot_rule;

typedef struct chm_matmul_params {
    uint32_t batches[2];
    uint32_t rows;
    uint32_t columns;
    chm_dot_rule dot;
    uint32_t tflite;
    chm_narrowing narrowing;
} chm_matmul_params;

CHIMERA_API extern const chimera_op chimera_op_matmul;

#endif
