/* One direction of an LSTM, GRU or plain recurrent layer, after the product with its input.
 *
 * With G gates and H units, P is H rounded up to CHM_RECURRENT_TILE. Operands:
 *   0  y       [time][batch][H]  any type: h, narrowed
 *   1  last h  [batch][H]        int32, may be absent
 *   2  last c  [batch][H]        int32, may be absent
 *   3  gates   [time][batch][G][H] int32: shifted right by `gate_shift`, they start each sum
 *   4  weights [planes][G][P / tile][(H + 1) / 2][tile][2] int8: pairs of columns, by tiles of rows
 *   5  scales  [planes][G][P]    int32
 *   6  bias    [H]               int32, inside a GRU's reset gate; may be absent
 *   7  first h [batch][H]        int32, zero if absent
 *   8  first c [batch][H]        int32, zero if absent
 *
 * h has `hidden_bits` + 14 fraction bits. The weights multiply v = h / 2^14, rounded and saturated
 * to int16. Each plane adds chm_high_product(row . v, scale) to a row's sum, so a second plane
 * gives weights 16 bits. With tanh and gate as in ops/recurrent/recurrent_kernels.h:
 *
 *   LSTM (i, o, f, g)  c = gate(c, f) + gate(tanh g, i), clipped;  h = gate(tanh c, o)
 *   GRU (z, r, n)      n += R gate(h, r) + bias;  h = tanh n + gate(h - tanh n, z)
 *   linear GRU         n += gate(R h + bias, r), and the same h
 *   RNN                h = tanh of the sum
 *
 * Sums wrap. A Q30 result joins h or c through a right shift. */
#ifndef CHM_RECURRENT_H
#define CHM_RECURRENT_H

#include "ops/core/words.h"

enum {
    CHM_RECURRENT_Y,
    CHM_RECURRENT_LAST_H,
    CHM_RECURRENT_LAST_C,
    CHM_RECURRENT_GATES,
    CHM_RECURRENT_WEIGHTS,
    CHM_RECURRENT_SCALES,
    CHM_RECURRENT_BIAS,
    CHM_RECURRENT_FIRST_H,
    CHM_RECURRENT_FIRST_C,
    CHM_RECURRENT_OPERANDS
};

enum {
    CHM_CELL_LSTM,
    CHM_CELL_GRU,
    CHM_CELL_LINEAR_GRU,
    CHM_CELL_RNN
};

enum {
    CHM_RECURRENT_TILE = 16,
    CHM_RECURRENT_EXTRA_BITS = 14, /* that h has beyond its int16 copy */
    CHM_RECURRENT_MAX_BITS = 27    /* of sums and of c */
};

typedef struct chm_recurrent_params {
    uint32_t cell;
    uint32_t time;
    uint32_t batch;
    uint32_t units;
    uint32_t reverse;
    uint32_t planes;      /* 1 or 2 */
    uint32_t lanes;       /* 1 or `batch` */
    uint32_t gate_shift;  /* below 32 */
    uint32_t sum_bits;    /* fraction bits of the sums and the bias */
    uint32_t hidden_bits; /* at most 15 */
    uint32_t cell_bits;   /* fraction bits of c */
    int32_t cell_limit;   /* not negative: c is clipped to plus or minus this */
    chm_narrowing output;
} chm_recurrent_params;

static inline uint32_t chm_cell_gates(uint32_t cell)
{
    return cell == CHM_CELL_LSTM ? 4 : cell == CHM_CELL_RNN ? 1 : 3;
}

/* Format: a step is one time of one sequence. For each of the P units, scratch holds the words of
 * h, of c and of each gate's sum, and the int16 of v. */
static inline uint32_t chm_recurrent_unit_bytes(uint32_t cell)
{
    return (2 + chm_cell_gates(cell)) * sizeof(int32_t) + sizeof(int16_t);
}

CHIMERA_API extern const chimera_op chimera_op_recurrent;

#endif
