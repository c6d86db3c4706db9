#include "lib/compiler/onnx/attention.h"

#include <inttypes.h>
#include <math.h>

chm_tensor *chm_onnx_split_heads(const chm_onnx_call *c, chm_tensor *x, int64_t heads)
{
    chm_need_rank(c->job, x, 3, "an input whose heads are side by side");
    const int64_t *dims = x->shape.dims;
    if (heads < 1 || dims[2] % heads)
        chm_fail(c->job, "%" PRId64 " heads do not divide shape %s", heads,
                 chm_shape_text(c->job, &x->shape));
    x = chm_reshape(c->graph, x, CHM_SHAPE(dims[0], dims[1], heads, dims[2] / heads));
    return chm_move_axis(c->graph, x, 2, 1);
}

chm_tensor *chm_onnx_merge_heads(const chm_onnx_call *c, chm_tensor *x)
{
    const int64_t *dims = x->shape.dims;
    return chm_reshape(c->graph, chm_move_axis(c->graph, x, 1, 2),
                       CHM_SHAPE(dims[0], dims[2], dims[1] * dims[3]));
}

int64_t chm_onnx_add_past(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *keys,
                          chm_tensor *values)
{
    if (!keys != !values)
        chm_fail(c->job, "it needs both past keys and past values, or neither");
    if (!keys)
        return 0;
    chm_need_rank(c->job, keys, 4, "the past keys");
    h->k = chm_concat(c->graph, (chm_tensor *[]){keys, h->k}, 2, 2);
    h->v = chm_concat(c->graph, (chm_tensor *[]){values, h->v}, 2, 2);
    return keys->shape.dims[2];
}

/* ---- Masks ---- */

static void allow(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *condition)
{
    h->allowed = h->allowed ? chm_combine(c->graph, CHM_MIN, h->allowed, condition) : condition;
}

static chm_tensor *key_numbers(const chm_onnx_call *c, const chm_onnx_heads *h)
{
    return chm_counting(c->graph, h->k->shape.dims[2], 3, 4);
}

chm_tensor *chm_onnx_keys_before(const chm_onnx_call *c, const chm_onnx_heads *h, chm_tensor *ends)
{
    return chm_combine(c->graph, CHM_LESS, key_numbers(c, h), chm_onnx_along(c, ends, 0, 4));
}

void chm_onnx_allow_window(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *first,
                           int64_t left, int64_t right)
{
    chm_graph *graph = c->graph;
    chm_tensor *keys = key_numbers(c, h), *at = chm_counting(graph, h->q->shape.dims[2], 2, 4);
    at = chm_combine(graph, CHM_ADD, at, chm_onnx_along(c, first, 0, 4));
    if (left >= 0)
        allow(c, h,
              chm_combine(graph, CHM_LESS, at, chm_onnx_affine(c, keys, 1, (double)left + 1)));
    if (right >= 0)
        allow(c, h,
              chm_combine(graph, CHM_LESS, chm_onnx_affine(c, keys, 1, -(double)right - 1), at));
}

/* Whether each query has a key, as far as the masks tell. */
static chm_tensor *has_keys(const chm_onnx_call *c, const chm_onnx_heads *h)
{
    chm_graph *graph = c->graph;
    chm_onnx_heads all = {.allowed = h->allowed ? h->allowed : chm_scalar(graph, 1)};
    if (h->bias && h->bias->data)
        allow(c, &all, chm_combine(graph, CHM_LESS, chm_scalar(graph, -INFINITY), h->bias));
    return chm_reduced(graph, chm_in_rank(graph, all.allowed, 4), CHM_LARGEST, 1U << 3, false);
}

/* ---- The products ---- */

/* Keys or values, with each head repeated for the query heads of its group. */
static chm_tensor *for_each_query_head(const chm_onnx_call *c, chm_tensor *x, int64_t heads)
{
    const int64_t *dims = x->shape.dims;
    if (dims[1] == heads)
        return x;
    if (dims[1] < 1 || heads % dims[1])
        chm_fail(c->job, "its %" PRId64 " query heads are no multiple of its %" PRId64 " others",
                 heads, dims[1]);
    return chm_reshape(c->graph, chm_tiled(c->graph, x, 2, heads / dims[1]),
                       CHM_SHAPE(dims[0], heads, dims[2], dims[3]));
}

static chm_tensor *selected(const chm_onnx_call *c, chm_tensor *condition, chm_tensor *x,
                            double otherwise)
{
    return chm_onnx_where(c, condition, x, chm_scalar(c->graph, otherwise));
}

chm_tensor *chm_onnx_attend(const chm_onnx_call *c, chm_onnx_heads *h)
{
    chm_graph *graph = c->graph;
    chm_need_rank(c->job, h->k, 4, "the keys");
    chm_need_rank(c->job, h->v, 4, "the values");
    const int64_t heads = h->q->shape.dims[1];
    const double scale = h->scale != 0 ? h->scale : 1 / sqrt((double)chm_last_dim(h->q));
    chm_tensor *keys = chm_move_axis(graph, for_each_query_head(c, h->k, heads), 3, 2);
    chm_tensor *x = h->scores[0] = chm_onnx_affine(c, chm_matmul(graph, h->q, keys), scale, 0);
    if (h->softcap > 0) {
        x = chm_onnx_apply(c, CHM_TANH, chm_onnx_affine(c, x, 1 / h->softcap, 0));
        x = chm_onnx_affine(c, x, h->softcap, 0);
    }
    h->scores[1] = x;
    x = h->bias ? chm_combine(graph, CHM_ADD, x, h->bias) : x;
    x = h->scores[2] = h->allowed ? selected(c, h->allowed, x, -INFINITY) : x;
    if (!chm_same_shape(&x->shape, &h->scores[0]->shape))
        chm_fail(c->job, "a mask does not fit scores of shape %s",
                 chm_shape_text(c->job, &h->scores[0]->shape));
    x = chm_softmax_along(graph, x, 3, (chm_softmax){1, false});

    chm_tensor *live = has_keys(c, h);
    chm_tensor *y = chm_matmul(graph, x, for_each_query_head(c, h->v, heads));
    const bool all_live = chm_is_all(live, 1);
    h->scores[3] = all_live ? x : chm_combine(graph, CHM_MASK, x, live);
    return all_live ? y : chm_combine(graph, CHM_MASK, y, live);
}

/* ---- ONNX's own operator ---- */

enum {
    QUERIES,
    KEYS,
    VALUES,
    MASK,
    PAST_KEYS,
    PAST_VALUES,
    KEY_COUNTS
};

static chm_tensor *heads_of(const chm_onnx_call *c, size_t index, const char *count)
{
    chm_tensor *x = chm_onnx_input(c, index);
    return x->shape.rank == 4 ? x : chm_onnx_split_heads(c, x, chm_onnx_int(c, count, 0));
}

/* A mask that is too short forbids the keys past its end. */
static void read_mask(const chm_onnx_call *c, chm_onnx_heads *h)
{
    chm_tensor *mask = chm_onnx_input(c, MASK);
    mask = chm_in_rank(c->graph, mask, mask->shape.rank < 4 ? 4 : mask->shape.rank);
    chm_need_rank(c->job, mask, 4, "the mask");
    const int64_t length = chm_last_dim(mask), missing = h->k->shape.dims[2] - length;
    if (missing > 0 && (length > 1 || c->opset > 23)) {
        mask = chm_padded(c->graph, mask, &(chm_pad){.after = {[3] = missing}}, CHM_PAD_CONSTANT);
        allow(c, h, chm_onnx_keys_before(c, h, chm_scalar(c->graph, (double)length)));
    }
    if (c->inputs[MASK].type == CHM_ONNX_BOOL)
        allow(c, h, mask);
    else
        h->bias = mask;
}

static chm_tensor *import_attention(chm_onnx_call *c)
{
    chm_onnx_heads h = {.scale = chm_onnx_float(c, "scale", 0),
                        .softcap = chm_onnx_float(c, "softcap", 0)};
    h.q = heads_of(c, QUERIES, "q_num_heads");
    h.k = heads_of(c, KEYS, "kv_num_heads");
    h.v = heads_of(c, VALUES, "kv_num_heads");
    chm_tensor *past = chm_onnx_optional(c, PAST_KEYS), *counts = chm_onnx_optional(c, KEY_COUNTS);
    chm_tensor *first = chm_scalar(
        c->graph, (double)chm_onnx_add_past(c, &h, past, chm_onnx_optional(c, PAST_VALUES)));
    if (chm_onnx_has(c, MASK))
        read_mask(c, &h);
    if (counts) {
        allow(c, &h, chm_onnx_keys_before(c, &h, counts));
        first = past ? first : chm_onnx_affine(c, counts, 1, -(double)h.q->shape.dims[2]);
    }
    chm_onnx_allow_window(
        c, &h, first, chm_onnx_int(c, "left_window_size", -1),
        chm_onnx_int(c, "is_causal", 0) ? 0 : chm_onnx_int(c, "right_window_size", -1));

    chm_tensor *y = chm_onnx_attend(c, &h);
    const int64_t stage = chm_onnx_int(c, "qk_matmul_output_mode", 0);
    chm_onnx_give(c, 1, h.k);
    chm_onnx_give(c, 2, h.v);
    chm_onnx_give(c, 3, stage >= 0 && stage < CHM_ONNX_SCORE_STAGES ? h.scores[stage] : NULL);
    return c->inputs[QUERIES].tensor->shape.rank == 4 ? y : chm_onnx_merge_heads(c, y);
}

const chm_onnx_operator chm_onnx_attention[] = {
    {"Attention", import_attention, 7,
     .attributes = "is_causal kv_num_heads left_window_size q_num_heads "
                   "qk_matmul_output_mode=0|1|2|3 right_window_size scale softcap "
                   "softmax_precision"},
    {0},
};
