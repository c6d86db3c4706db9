/* The attention operators that ONNX Runtime's optimisers write. */
#include "lib/compiler/onnx/attention.h"

/* A mask of lengths, of ends and then starts, or of a flag for each key or each score. It is added
 * as a large number, so a query with no key attends to them all. */
static void add_padding(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *mask)
{
    chm_graph *graph = c->graph;
    const int64_t batch = h->q->shape.dims[0], *dims = mask->shape.dims;
    chm_tensor *kept;
    if (mask->shape.rank == 1) {
        if (dims[0] != batch && dims[0] != 2 * batch)
            chm_fail(c->job, "a mask of one axis must have one or two values for each batch");
        kept = chm_onnx_keys_before(c, h, chm_slice(graph, mask, 0, 0, batch, 1));
        if (dims[0] != batch) {
            chm_tensor *early =
                chm_onnx_keys_before(c, h, chm_slice(graph, mask, 0, batch, batch, 1));
            kept = chm_combine(graph, CHM_LESS, early, kept);
        }
    } else {
        const int64_t rows = mask->shape.rank == 3 ? dims[1] : 1;
        kept = chm_reshape(graph, mask, CHM_SHAPE(dims[0], 1, rows, chm_last_dim(mask)));
        kept = chm_combine(graph, CHM_LESS, chm_scalar(graph, 0), kept);
    }
    chm_tensor *filter = chm_scalar(graph, chm_onnx_float(c, "mask_filter_value", -10000));
    chm_tensor *added = chm_onnx_where(c, kept, chm_scalar(graph, 0), filter);
    h->bias = h->bias ? chm_combine(graph, CHM_ADD, h->bias, added) : added;
}

static chm_tensor *attended(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *mask,
                            int64_t past)
{
    h->scale = chm_onnx_float(c, "scale", 0);
    if (mask)
        add_padding(c, h, mask);
    if (chm_onnx_int(c, "unidirectional", 0) && h->q->shape.dims[2] > 1)
        chm_onnx_allow_window(c, h, chm_scalar(c->graph, (double)past), -1, 0);
    return chm_onnx_merge_heads(c, chm_onnx_attend(c, h));
}

/* Takes apart queries, keys and values that lie side by side, with these widths and heads. */
static void unpack(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *all,
                   const int64_t *widths, int64_t query_heads, int64_t other_heads)
{
    chm_tensor **parts[] = {&h->q, &h->k, &h->v};
    if (widths[0] + widths[1] + widths[2] != chm_last_dim(all))
        chm_fail(c->job, "shape %s does not part into queries, keys and values",
                 chm_shape_text(c->job, &all->shape));
    for (int64_t i = 0, start = 0; i < 3; start += widths[i++])
        *parts[i] = chm_onnx_split_heads(c, chm_slice(c->graph, all, 2, start, widths[i], 1),
                                         i ? other_heads : query_heads);
}

/* With its own projection, and past keys and values stacked in one tensor. */
static chm_tensor *self_attention(chm_onnx_call *c, chm_tensor *x, chm_tensor *weights,
                                  chm_tensor *mask, chm_tensor *past, chm_tensor *bias)
{
    chm_graph *graph = c->graph;
    x = chm_dense(graph, x, chm_move_axis(graph, weights, 1, 0), chm_onnx_optional(c, 2));
    const chm_onnx_list sizes = chm_onnx_numbers(c, "qkv_hidden_sizes", CHM_ONNX_NO_INPUT);
    chm_onnx_need_count(c, sizes, sizes.count ? 3 : 0, "qkv_hidden_sizes");
    int64_t widths[3];
    for (size_t i = 0; i < 3; i++)
        widths[i] = sizes.count ? chm_onnx_whole(sizes.values[i]) : chm_last_dim(x) / 3;
    chm_onnx_heads h = {.bias = bias};
    const int64_t heads = chm_onnx_int(c, "num_heads", 0);
    unpack(c, &h, x, widths, heads, heads);
    chm_tensor *earlier[2] = {0};
    for (int i = 0; past && i < 2; i++)
        earlier[i] = chm_gather(graph, past, chm_scalar(graph, i), 0);
    chm_tensor *y = attended(c, &h, mask, chm_onnx_add_past(c, &h, earlier[0], earlier[1]));
    if (c->result_count > 1 && chm_same_shape(&h.k->shape, &h.v->shape)) {
        chm_tensor *both[] = {chm_in_rank(graph, h.k, 5), chm_in_rank(graph, h.v, 5)};
        chm_onnx_give(c, 1, chm_concat(graph, both, 2, 0));
    }
    return y;
}

static chm_tensor *import_attention(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0), *weights = chm_onnx_input(c, 1);
    chm_tensor *mask = chm_onnx_optional(c, 3), *past = chm_onnx_optional(c, 4);
    return self_attention(c, x, weights, mask, past, chm_onnx_optional(c, 5));
}

static chm_tensor *import_quantised_attention(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_real(c, (chm_onnx_coding){0, 3, 6}, -2);
    chm_tensor *weights = chm_onnx_real_weights(c, (chm_onnx_coding){1, 4, 7});
    chm_tensor *mask = chm_onnx_optional(c, 5), *past = chm_onnx_optional(c, 8);
    for (size_t i = 0; i < c->result_count; i++)
        c->results[i].type = c->inputs[3].type;
    return self_attention(c, x, weights, mask, past, NULL);
}

/* Keys and values that come in heads already have had their part of the bias. */
static chm_tensor *biased_heads(const chm_onnx_call *c, size_t index)
{
    chm_tensor *x = chm_onnx_input(c, index), *bias = chm_onnx_optional(c, 3);
    if (index > 0 && x->shape.rank == 4)
        return x;
    if (bias) {
        const int64_t start = (int64_t)index * chm_last_dim(c->inputs[0].tensor);
        x = chm_combine(c->graph, CHM_ADD, x,
                        chm_slice(c->graph, bias, 0, start, chm_last_dim(x), 1));
    }
    return chm_onnx_split_heads(c, x, chm_onnx_int(c, "num_heads", 0));
}

static chm_tensor *import_multi_head(chm_onnx_call *c)
{
    chm_onnx_heads h = {.bias = chm_onnx_optional(c, 5)};
    h.q = biased_heads(c, 0);
    h.k = biased_heads(c, 1);
    h.v = biased_heads(c, 2);
    chm_tensor *past_keys = chm_onnx_optional(c, 6);
    const int64_t past = chm_onnx_add_past(c, &h, past_keys, chm_onnx_optional(c, 7));
    chm_tensor *y = attended(c, &h, chm_onnx_optional(c, 4), past);
    chm_onnx_give(c, 1, h.k);
    chm_onnx_give(c, 2, h.v);
    return y;
}

/* ---- GroupQueryAttention, whose past is a buffer that each batch has filled to its own length */

enum {
    PAST_KEYS = 3,
    PAST_VALUES,
    LAST_POSITIONS,
    TOTAL_LENGTH,
    COSINES,
    SINES,
    POSITIONS,
    SCORE_BIAS
};

static void read_grouped_heads(const chm_onnx_call *c, chm_onnx_heads *h)
{
    const int64_t heads = chm_onnx_int(c, "num_heads", 0);
    const int64_t groups = chm_onnx_int(c, "kv_num_heads", 0);
    chm_need_size(c->job, heads, 1, "num_heads");
    chm_need_size(c->job, groups, 1, "kv_num_heads");
    chm_tensor *x = chm_onnx_input(c, 0);
    if (!chm_onnx_has(c, 1)) {
        const int64_t size = chm_last_dim(x) / (heads + 2 * groups);
        unpack(c, h, x, (int64_t[]){heads * size, groups * size, groups * size}, heads, groups);
        return;
    }
    h->q = chm_onnx_split_heads(c, x, heads);
    h->k = chm_onnx_split_heads(c, chm_onnx_input(c, 1), groups);
    h->v = chm_onnx_split_heads(c, chm_onnx_input(c, 2), groups);
}

static void rotate_grouped_heads(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *positions)
{
    const bool interleaved = chm_onnx_int(c, "rotary_interleaved", 0);
    positions = chm_onnx_has(c, POSITIONS) ? chm_onnx_input(c, POSITIONS) : positions;
    chm_tensor *cosines = chm_gather(c->graph, chm_onnx_input(c, COSINES), positions, 0);
    chm_tensor *sines = chm_gather(c->graph, chm_onnx_input(c, SINES), positions, 0);
    h->q = chm_onnx_rotate(c, h->q, cosines, sines, interleaved);
    h->k = chm_onnx_rotate(c, h->k, cosines, sines, interleaved);
}

/* The buffer at input `index`, grown to `total` rows, with `fresh` at `positions`. */
static chm_tensor *cached(const chm_onnx_call *c, size_t index, chm_tensor *fresh,
                          chm_tensor *positions, int64_t total)
{
    chm_tensor *past = chm_onnx_optional(c, index);
    if (!past)
        return fresh;
    chm_need_rank(c->job, past, 4, "the past keys and values");
    const chm_pad growth = {.after = {[2] = total - past->shape.dims[2]}};
    past = growth.after[2] > 0 ? chm_padded(c->graph, past, &growth, CHM_PAD_CONSTANT) : past;
    const int64_t *dims = positions->shape.dims;
    positions = chm_reshape(c->graph, positions, CHM_SHAPE(dims[0], 1, dims[1], 1));
    return chm_scatter_elements(c->graph, past, chm_broadcast(c->graph, positions, fresh->shape),
                                fresh, (chm_scatter){2, CHM_MERGE_REPLACE});
}

static chm_tensor *import_grouped(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_onnx_heads h = {.scale = chm_onnx_float(c, "scale", 0),
                        .softcap = chm_onnx_float(c, "softcap", 0),
                        .bias = chm_onnx_optional(c, SCORE_BIAS)};
    read_grouped_heads(c, &h);
    const int64_t length = h.q->shape.dims[2];
    const int64_t total =
        chm_onnx_whole(chm_onnx_number(c, "total_sequence_length", TOTAL_LENGTH, 0));
    chm_tensor *last = chm_onnx_input(c, LAST_POSITIONS);
    chm_tensor *first =
        total == length ? chm_scalar(graph, 0) : chm_onnx_affine(c, last, 1, 1 - (double)length);
    chm_tensor *positions = chm_combine(graph, CHM_ADD, chm_counting(graph, length, 1, 2),
                                        chm_onnx_along(c, first, 0, 2));
    if (chm_onnx_int(c, "do_rotary", 0))
        rotate_grouped_heads(c, &h, positions);
    h.k = cached(c, PAST_KEYS, h.k, positions, total);
    h.v = cached(c, PAST_VALUES, h.v, positions, total);
    chm_onnx_allow_window(c, &h, first, chm_onnx_int(c, "local_window_size", -1) - 1, 0);
    chm_onnx_give(c, 1, h.k);
    chm_onnx_give(c, 2, h.v);
    return chm_onnx_merge_heads(c, chm_onnx_attend(c, &h));
}

#define ATTENTION "mask_filter_value num_heads scale unidirectional"
#define PLAIN " do_rotary=0 past_present_share_buffer=0"

const chm_onnx_operator chm_onnx_fused_attention[] = {
    {"com.microsoft.Attention", import_attention, 6,
     .attributes = ATTENTION PLAIN " qkv_hidden_sizes rotary_embedding_dim"},
    {"com.microsoft.GroupQueryAttention", import_grouped, 11,
     "causal=1 do_rotary k_quant_type=NONE kv_num_heads local_window_size num_heads "
     "qk_norm_epsilon qk_output=0 rotary_interleaved scale sliding_window_cache=0 "
     "smooth_softmax=-1|0 softcap v_quant_type=NONE",
     .note = "A constant total length."},
    {"com.microsoft.MultiHeadAttention", import_multi_head, 8, ATTENTION,
     .note = "Separate queries, keys and values."},
    {"com.microsoft.QAttention", import_quantised_attention, 9, ATTENTION PLAIN,
     .scaling = CHM_ONNX_PRODUCT},
    {0},
};
