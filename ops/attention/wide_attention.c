#include "ops/attention/wide_attention.h"

#include "ops/core/codes.h"
#include "ops/reduce/variants.h"

typedef struct arrays {
    int64_t *scores;
    int32_t *keys;   /* [keys][size] */
    int32_t *values; /* [value_size][keys] */
    int32_t *query;
    int32_t *weights;
    bool hides; /* the lowest mask replaces a score */
} arrays;

CHM_SELDOM static bool check_wide_attention(const chm_call *call, chm_work *work)
{
    const chm_wide_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    if (!chm_heads_check(call, h, 4, work))
        return false;
    work->scratch_bytes = chm_wide_attention_scratch_bytes(h);
    return p->score_shift >= 2 && p->score_shift < 64;
}

/* Scales `count` elements of an operand, from `first`, into x at intervals of `stride`. */
static void fetch(const chm_call *call, uint32_t operand, chm_wide_attention_input input,
                  uint32_t first, uint32_t count, int32_t *x, size_t stride)
{
    for (uint32_t d = 0; d < count; d++) {
        int32_t element = chm_get(call->data[operand], call->types[operand], first + d);
        element = chm_wrap_subtract(element, input.zero);
        x[d * stride] = (int32_t)chm_rescale(element, input.gain);
    }
}

static int32_t wide_attention_blend(int64_t own, int32_t cosine, int64_t partner, int32_t sine)
{
    return (int32_t)chm_round_shift(chm_wrap_add64(own * cosine, partner * sine), 30);
}

static void wide_attention_rotate(const chm_call *call, uint32_t operand, uint32_t row, int32_t *x)
{
    const chm_heads *h = &((const chm_wide_attention_params *)call->params)->heads;
    if (!call->bytes[operand])
        return;
    const int32_t *cosines = (const int32_t *)call->data[operand] + 2 * row * h->size;
    const int32_t *sines = cosines + h->size;
    for (uint32_t group = 0; group < h->size; group += 2 * h->span)
        for (uint32_t d = group, partner = d + h->span; d < group + h->span; d++, partner++) {
            int32_t own = x[d];
            x[d] = wide_attention_blend(own, cosines[d], x[partner], sines[d]);
            x[partner] = wide_attention_blend(x[partner], cosines[partner], own, sines[partner]);
        }
}

static void wide_attention_pack(const chm_call *call, const arrays *a, uint32_t lane)
{
    const chm_wide_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    for (uint32_t j = 0; j < h->keys; j++) {
        int32_t *key = a->keys + j * h->size;
        fetch(call, CHM_HEADS_K, p->k, chm_heads_row(h, &h->k, lane, j), h->size, key, 1);
        wide_attention_rotate(call, CHM_HEADS_K_ROPE, j, key);
        fetch(call, CHM_HEADS_V, p->v, chm_heads_row(h, &h->v, lane, j), h->value_size,
              a->values + j, h->keys);
    }
}

static void wide_attention_weigh(const chm_call *call, const arrays *a, uint32_t lane,
                                 uint32_t query)
{
    const chm_softmax_kernels *kernels = chm_softmax_kernels_for(call->backend);
    const chm_wide_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    const int32_t *mask = call->bytes[CHM_HEADS_MASK] ? call->data[CHM_HEADS_MASK] : NULL;
    uint32_t mask_first = chm_heads_row(h, &h->mask, lane, query);
    int64_t top = INT64_MIN;
    for (uint32_t j = 0; j < h->keys; j++) {
        int64_t score = kernels->dot(a->query, a->keys + j * h->size, h->size);
        score = chm_round_shift(score, p->score_shift);
        int32_t bias = mask ? mask[mask_first + j * (uint32_t)h->mask_stride] : 0;
        score = a->hides && bias == INT32_MIN ? INT64_MIN / 2 : score + bias;
        a->scores[j] = score;
        top = score > top ? score : top;
    }
    for (uint32_t j = 0; j < h->keys; j++)
        a->weights[j] = chm_saturate32(a->scores[j] - top);
    chm_factor octaves = {1 << (CHM_OCTAVE_BITS - CHM_WIDE_SCORE_BITS), 0};
    chm_softmax_row(call->backend, a->weights, h->keys, octaves);
}

static void wide_attention_answer(const chm_call *call, const arrays *a, uint32_t lane,
                                  uint32_t query)
{
    const chm_softmax_kernels *kernels = chm_softmax_kernels_for(call->backend);
    const chm_wide_attention_params *p = call->params;
    const chm_heads *h = &p->heads;
    fetch(call, CHM_HEADS_Q, p->q, chm_heads_row(h, &h->q, lane, query), h->size, a->query, 1);
    wide_attention_rotate(call, CHM_HEADS_Q_ROPE, query, a->query);
    wide_attention_weigh(call, a, lane, query);
    uint32_t first = chm_heads_output(h, lane, query);
    for (uint32_t d = 0; d < h->value_size; d++) {
        int64_t sum = kernels->dot(a->weights, a->values + d * h->keys, h->keys);
        chm_put(call->data[CHM_HEADS_Y], call->types[CHM_HEADS_Y], first + d,
                chm_rescale64(sum, 30, p->output) + p->output_zero);
    }
}

static void run_wide_heads(const chm_call *call, uint32_t first, uint32_t end, bool hides)
{
    const chm_heads *h = &((const chm_wide_attention_params *)call->params)->heads;
    arrays a = {.scores = call->scratch, .hides = hides};
    a.keys = (int32_t *)(a.scores + h->keys);
    a.values = a.keys + h->keys * h->size;
    a.query = a.values + h->keys * h->value_size;
    a.weights = a.query + h->size;
    uint32_t steps = chm_heads_steps(h);
    for (uint32_t slice = first; slice < end; slice++) {
        uint32_t step = slice % steps;
        if (step == 0) {
            wide_attention_pack(call, &a, slice / steps);
            continue;
        }
        for (uint32_t i = (step - 1) * h->rows; i < chm_min(step * h->rows, h->queries); i++)
            wide_attention_answer(call, &a, slice / steps, i);
    }
}

static void run_wide_attention(const chm_call *call, uint32_t first, uint32_t end)
{
    run_wide_heads(call, first, end, false);
}

static void run_wide_masked_attention(const chm_call *call, uint32_t first, uint32_t end)
{
    run_wide_heads(call, first, end, true);
}

const chimera_op chimera_op_wide_attention = {
    .code = CHM_OP_WIDE_ATTENTION,
    .outputs = 1,
    .operands = CHM_HEADS_OPERANDS,
    .params_bytes = sizeof(chm_wide_attention_params),
    .check = check_wide_attention,
    .run = run_wide_attention,
};

const chimera_op chimera_op_wide_masked_attention = {
    .code = CHM_OP_WIDE_MASKED_ATTENTION,
    .outputs = 1,
    .operands = CHM_HEADS_OPERANDS,
    .params_bytes = sizeof(chm_wide_attention_params),
    .check = check_wide_attention,
    .run = run_wide_masked_attention,
};
