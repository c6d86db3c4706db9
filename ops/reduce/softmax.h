/* Softmax, or its logarithm, of each row.
 *
 * Operands: y[rows][length] and x[rows][length], of any types; y may be where x is.
 *
 * With t the row's largest element and functions from elementary.h:
 *   e[i] = chm_halve(min((t - x[i]) * octaves.multiplier >> octaves.shift, 2^31 - 1)), all unsigned
 *   p[i] = e[i] * (2^61 / sum of e) >> 31
 *   y[i] = zero + chm_rescale(p[i], output)
 * or, for the logarithm:
 *   y[i] = zero - ((t - x[i]) * linear.multiplier / 2^linear.shift, rounded)
 *               - chm_rescale(chm_octaves(sum of e) - 30 * 2^26, output)
 * where both terms keep `extra` more bits until they are added. y saturates. */
#ifndef CHM_SOFTMAX_H
#define CHM_SOFTMAX_H

#include "ops/core/op.h"

/* Format: a lane has as many rows as fit in CHM_SOFTMAX_LANE elements, or one row; and one step.
 * Scratch has a word for each element of a row, up to CHM_SOFTMAX_SCRATCH_WORDS. */
enum {
    CHM_SOFTMAX_LANE = 4096,
    CHM_SOFTMAX_SCRATCH_WORDS = 256
};

typedef struct chm_softmax_params {
    uint32_t rows;
    uint32_t length;
    chm_factor octaves;
    chm_factor output;
    int32_t zero;
    uint32_t log;
    chm_factor linear;
    uint32_t extra;
} chm_softmax_params;

CHIMERA_API extern const chimera_op chimera_op_softmax;

/* Replaces a row of x by p, which has 30 fraction bits. */
void chm_softmax_row(chm_backend backend, int32_t *row, uint32_t length, chm_factor octaves);

#endif
