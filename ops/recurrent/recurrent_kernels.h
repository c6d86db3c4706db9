/* The loops of the recurrent op. Arrays of rows are padded to a whole tile: a kernel may fill the
 * padding with anything, or leave it alone. */
#ifndef CHM_RECURRENT_KERNELS_H
#define CHM_RECURRENT_KERNELS_H

#include "ops/recurrent/recurrent.h"

enum {
    CHM_TANH_TERMS = 5,
    CHM_TANH_SEGMENTS = 16,
    CHM_TANH_SEGMENT_SHIFT = 27
};

/* Q30 coefficients, lowest power first, of the polynomials that give tanh on each half unit from 0
 * to 8. They are evaluated by Horner's rule with chm_high_product, in the Q32 offset into the
 * segment. The sign is put back last. */
extern const int32_t chm_tanh_segments[CHM_TANH_TERMS][CHM_TANH_SEGMENTS];

typedef struct chm_recurrent_kernels {
    /* sums[i] += chm_high_product(row i . v, scales[i]), for rows of 2 * `pairs` weights. */
    void (*product)(int32_t *sums, const int8_t *weights, const int32_t *scales, const int16_t *v,
                    uint32_t rows, uint32_t pairs);
    /* The Q30 tanh of x, which has `bits` fraction bits, at most 28. `y` may be `x`. */
    void (*tanh)(int32_t *y, const int32_t *x, uint32_t bits, uint32_t rows);
    /* Multiplies by the sigmoid of x, which in Q31 is s = 2^30 + tanh(x / 2):
     * values[i] = 2 * chm_high_product(values[i], s). */
    void (*gate)(int32_t *values, const int32_t *x, uint32_t bits, uint32_t rows);
} chm_recurrent_kernels;

void chm_tanh_portable(int32_t *y, const int32_t *x, uint32_t bits, uint32_t rows);
void chm_gate_portable(int32_t *values, const int32_t *x, uint32_t bits, uint32_t rows);

extern const chm_recurrent_kernels chm_recurrent_portable;

#endif
