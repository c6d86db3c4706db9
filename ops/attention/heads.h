/* What the attention ops share: their operands, where each head's rows lie, and the slicing.
 *
 * Operands: y[batch][queries][heads][value_size]; q, k and v, which may be one tensor; then three
 * that may be absent: the RoPE tables of q and of k, [rows][2][size], and an int32 mask.
 *
 * RoPE is rotary position embedding. Row i of a table holds cosines, then sines, and
 *   rotated[d] = x[d] * cosine[d] + x[partner] * sine[d]
 * where the partner is d + span if d / span is even, and otherwise d - span.
 *
 * The mask is added to the scores. It has a row for each query, in which keys are `mask_stride`
 * apart. With a stride of -1 and rows 1 apart, a causal mask needs only queries + keys - 1 entries.
 *
 * Each head is a lane. Its first step packs keys and values into scratch, and each later step
 * answers `rows` queries. */
#ifndef CHM_HEADS_H
#define CHM_HEADS_H

#include "ops/core/op.h"

enum {
    CHM_HEADS_Y,
    CHM_HEADS_Q,
    CHM_HEADS_K,
    CHM_HEADS_V,
    CHM_HEADS_Q_ROPE,
    CHM_HEADS_K_ROPE,
    CHM_HEADS_MASK,
    CHM_HEADS_OPERANDS
};

enum {
    CHM_HEADS_MAX_ROWS = 16
};

/* Strides in elements. The elements of a query, key or value are adjacent. */
typedef struct chm_heads_layout {
    uint32_t first;
    uint32_t batch;
    uint32_t head;
    uint32_t row;
} chm_heads_layout;

typedef struct chm_heads {
    uint32_t batch;
    uint32_t heads;
    uint32_t queries;
    uint32_t keys;
    uint32_t size; /* of a query or key */
    uint32_t value_size;
    uint32_t span; /* with RoPE, 2 * span divides size */
    uint32_t rows; /* 1 to CHM_HEADS_MAX_ROWS; no effect on results */
    chm_heads_layout q;
    chm_heads_layout k;
    chm_heads_layout v;
    chm_heads_layout mask;
    int32_t mask_stride;
} chm_heads;

/* Checks all of the above, for RoPE tables of `rope_size` bytes an element, and sets lanes and
 * steps. */
bool chm_heads_check(const chm_call *call, const chm_heads *heads, uint32_t rope_size,
                     chm_work *work);

static inline uint32_t chm_heads_steps(const chm_heads *heads)
{
    return 1 + chm_divide_up(heads->queries, heads->rows);
}

/* The index of the first element of a row of a lane. */
static inline uint32_t chm_heads_row(const chm_heads *heads, const chm_heads_layout *layout,
                                     uint32_t lane, uint32_t row)
{
    return layout->first + lane / heads->heads * layout->batch +
           lane % heads->heads * layout->head + row * layout->row;
}

static inline uint32_t chm_heads_output(const chm_heads *heads, uint32_t lane, uint32_t query)
{
    return ((lane / heads->heads * heads->queries + query) * heads->heads + lane % heads->heads) *
           heads->value_size;
}

#endif
