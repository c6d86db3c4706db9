#include "ops/attention/attention.h"
#include "ops/attention/precise_attention.h"
#include "ops/attention/wide_attention.h"
#include "test/kernels/harness.h"

static uint32_t draw_size(trial *t, int32_t most)
{
    return (uint32_t)draw_between(t, 1, most);
}

static void draw_shape(trial *t, bool typical, chm_heads *h)
{
    *h = (chm_heads){.batch = 1,
                     .heads = 2,
                     .queries = 161,
                     .keys = 161,
                     .size = 32,
                     .value_size = 32,
                     .span = 1,
                     .rows = CHM_HEADS_MAX_ROWS};
    if (typical)
        return;
    h->batch = draw_size(t, 2);
    h->heads = draw_size(t, 2);
    h->queries = draw_size(t, 35);
    h->keys = draw_size(t, 45);
    h->span = draw_one_in(t, 2) ? 1 : draw_one_in(t, 2) ? 8 * draw_size(t, 5) : draw_size(t, 12);
    h->size =
        draw_one_in(t, 4) ? draw_size(t, 70) : 2 * h->span * draw_size(t, 40 / (int32_t)h->span);
    if (draw_one_in(t, 4) && 32 % (2 * h->span) == 0)
        h->size = 32 * draw_size(t, 2);
    h->value_size = draw_size(t, 70);
    h->rows = draw_one_in(t, 2) ? CHM_HEADS_MAX_ROWS : draw_size(t, CHM_HEADS_MAX_ROWS);
}

/* An operand that ends with its last row. */
static chm_heads_layout draw_rows(trial *t, const chm_heads *h, uint32_t operand, chimera_type type,
                                  uint32_t rows, uint32_t length)
{
    chm_heads_layout layout = {draw_size(t, 3) - 1, 0, length, h->heads * length};
    layout.batch = rows * layout.row;
    draw_operand(t, operand, type, layout.first + h->batch * layout.batch);
    return layout;
}

static void draw_mask(trial *t, chm_heads *h)
{
    h->mask_stride = draw_between(t, -1, 1);
    h->mask = (chm_heads_layout){h->mask_stride < 0 ? h->keys - 1 : 0, 3, 2, draw_size(t, 3) - 1};
    uint32_t last = chm_heads_row(h, &h->mask, h->batch * h->heads - 1, h->queries - 1);
    draw_operand(t, CHM_HEADS_MASK, CHIMERA_INT32, last + (h->mask_stride > 0 ? h->keys : 1));
}

/* `types` are those of y, q, k, v and the rope. */
static void draw_heads(trial *t, bool typical, chm_heads *h, const chimera_type *types)
{
    uint32_t rows = h->batch * h->heads * h->queries;
    draw_operand(t, CHM_HEADS_Y, types[0], rows * h->value_size);
    h->q = draw_rows(t, h, CHM_HEADS_Q, types[1], h->queries, h->size);
    h->k = draw_rows(t, h, CHM_HEADS_K, types[2], h->keys, h->size);
    h->v = draw_rows(t, h, CHM_HEADS_V, types[3], h->keys, h->value_size);
    if (typical || (h->size % (2 * h->span) == 0 && !draw_one_in(t, 4))) {
        draw_operand(t, CHM_HEADS_Q_ROPE, types[4], h->queries * 2 * h->size);
        draw_operand(t, CHM_HEADS_K_ROPE, types[4], h->keys * 2 * h->size);
    }
    draw_work(t, rows * h->keys * (h->size + h->value_size));
}

static void draw_masked_heads(trial *t, bool typical, chm_heads *h, const chimera_type *types)
{
    draw_shape(t, typical, h);
    draw_heads(t, typical, h, types);
    if (!typical && draw_one_in(t, 4))
        draw_mask(t, h);
}

static chimera_type draw_narrow_type(trial *t, bool typical)
{
    return !typical && draw_one_in(t, 4) ? CHIMERA_INT16 : CHIMERA_INT8;
}

static chm_attention_input draw_input(trial *t)
{
    int32_t zero = draw_between(t, -128, 127);
    return (chm_attention_input){zero, draw_between(t, 0, draw_one_in(t, 2) ? 8000 : INT16_MAX)};
}

static void draw_arithmetic(trial *t, chm_attention_params *p)
{
    p->q = draw_input(t);
    p->k = draw_input(t);
    p->value_gain = draw_between(t, 0, draw_one_in(t, 8) ? INT32_MAX : 100000);
    p->value_offset = draw_between(t, -(1 << 22), 1 << 22);
    p->value_zero = draw_between(t, -128, 127);
    if (draw_one_in(t, 6))
        p->score_rounding =
            (chm_score_rounding){draw_size(t, 31), -100, 155, draw_between(t, 1, 1 << 22)};
    p->score_shift = draw_one_in(t, 4) ? draw_size(t, 16) : 13 + draw_size(t, 3);
    p->levels = draw_one_in(t, 3) ? 0 : draw_size(t, draw_one_in(t, 2) ? 1 << 28 : INT32_MAX);
    p->top_level = draw_one_in(t, 2) ? UINT8_MAX : draw_size(t, UINT8_MAX);
    p->output.multiplier = draw_between(t, 0, p->levels ? 1 << 24 : INT32_MAX);
    p->output.shift = draw_one_in(t, 4) ? draw_size(t, 32) : 32;
    p->output_zero = draw_between(t, -128, 127);
}

static void draw_narrow(trial *t, bool typical)
{
    chm_attention_params *p = draw_params(t, sizeof *p);
    chimera_type types[5] = {[3] = CHIMERA_INT8, CHIMERA_INT16};
    for (int i = 0; i < 3; i++)
        types[i] = draw_narrow_type(t, typical);
    draw_masked_heads(t, typical, &p->heads, types);
    p->q = p->k = (chm_attention_input){0, 6000};
    p->value_gain = 80000;
    p->score_shift = 14;
    p->levels = 127 << CHM_ATTENTION_LEVEL_BITS;
    p->top_level = 127;
    p->output = (chm_factor){1 << 25, 32};
    if (!typical)
        draw_arithmetic(t, p);
}

static void draw_wide(trial *t, bool typical)
{
    chm_wide_attention_params *p = draw_params(t, sizeof *p);
    chimera_type type = typical || draw_one_in(t, 2) ? CHIMERA_FX32 : CHIMERA_INT16;
    draw_masked_heads(t, typical, &p->heads,
                      (chimera_type[]){type, type, type, type, CHIMERA_INT32});
    chm_factor gain = {draw_between(t, 1 << 30, INT32_MAX), type == CHIMERA_FX32 ? 32 : 17};
    p->q = p->k = p->v = (chm_wide_attention_input){draw_between(t, -128, 127), gain};
    p->score_shift = draw_one_in(t, 4) ? 1 + draw_size(t, 62) : 43;
    p->output = (chm_factor){gain.multiplier, 62 - gain.shift};
}

/* Rows that each show one stretch of keys, or none, with biases of any size. */
static void draw_hiding_mask(trial *t, chm_heads *h)
{
    h->mask = (chm_heads_layout){1, 3, 2, draw_one_in(t, 2) ? h->keys : draw_size(t, 2) - 1};
    uint32_t count = chm_heads_row(h, &h->mask, h->batch * h->heads - 1, h->queries - 1) + h->keys;
    int32_t *mask = draw_operand(t, CHM_HEADS_MASK, CHIMERA_INT32, count);
    uint32_t first = draw_size(t, (int32_t)h->keys) - 1,
             length = draw_size(t, (int32_t)h->keys) - 1;
    uint32_t shift = draw_size(t, 20) - 1;
    for (uint32_t i = 0; i < count; i++)
        mask[i] = i % h->keys - first < length ? mask[i] >> shift : -CHM_MASK_LIMIT;
}

static void draw_precise(trial *t, bool typical)
{
    chm_precise_attention_params *p = draw_params(t, sizeof *p);
    chm_heads *h = &p->heads;
    chimera_type y =
        typical ? CHIMERA_INT16 : (chimera_type)draw_between(t, CHIMERA_INT8, CHIMERA_FX32);
    draw_shape(t, typical, h);
    if (!typical && draw_one_in(t, 6)) {
        h->batch = h->heads = 1;
        h->queries = draw_size(t, 9);
        h->keys = draw_size(t, 3 * CHM_KEY_RUN);
    }
    draw_heads(t, typical, h,
               (chimera_type[]){y, CHIMERA_INT16, CHIMERA_INT16, CHIMERA_INT16, CHIMERA_INT16});
    h->mask_stride = 1;
    p->query_gain = 30000;
    p->score_shift = 18;
    p->output = (chm_narrowing){{1 << 30, 30}, INT16_MIN, INT16_MAX, 0};
    if (typical)
        return;
    if (draw_one_in(t, 2))
        draw_hiding_mask(t, h);
    p->flags = draw_size(t, 4) - 1;
    p->query_gain = draw_between(t, 0, draw_one_in(t, 4) ? 500 : INT16_MAX);
    p->score_shift = draw_size(t, 32) - 1;
    p->output.factor = (chm_factor){draw_between(t, 0, INT32_MAX), 24 + draw_size(t, 12)};
}

const subject attention_subject = {"attention", &chimera_op_attention, draw_narrow};
const subject wide_attention_subject = {"wide_attention", &chimera_op_wide_attention, draw_wide};
const subject wide_masked_attention_subject = {"wide_masked_attention",
                                               &chimera_op_wide_masked_attention, draw_wide};
const subject precise_attention_subject = {"precise_attention", &chimera_op_precise_attention,
                                           draw_precise};
