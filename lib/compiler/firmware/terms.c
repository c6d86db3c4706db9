/* The table of ops, and the terms of those that go element by element. */
#include "lib/compiler/firmware/terms.h"

#include "lib/runtime/tools.h"
#include "ops/all.h"
#include "ops/core/codes.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/convert.h"
#include "ops/elementwise/function.h"
#include "ops/elementwise/gate.h"
#include "ops/loop/lines.h"
#include "ops/loop/strip.h"
#include "ops/movement/gather.h"
#include "ops/movement/scatter.h"
#include "ops/stream/history.h"
#include "ops/stream/latch.h"
#include "ops/tflite/tflite_binary.h"

enum {
    STAGE = 32,    /* elements that a microcontroller widens at a time */
    SHORT_ROW = 8, /* COPY moves shorter rows element by element */
};

static void count_loads(chm_tally *t, uint32_t operand, double count)
{
    chm_in_loop(t, "load %u", chm_size_of(t, operand));
    chm_count_term(t, "element", chm_size_of(t, operand) < 4 ? count : 0);
}

static void count_stores(chm_tally *t, const chm_narrowing *rule, double count)
{
    const bool as_they_are = chm_size_of(t, 0) == 4 && rule->factor.shift < 31 &&
                             rule->factor.multiplier == (int32_t)1 << rule->factor.shift &&
                             rule->low == INT32_MIN && rule->high == INT32_MAX;
    chm_in_loop(t, "store %u", chm_size_of(t, 0));
    if (!as_they_are)
        chm_count_term(
            t, rule->factor.shift > 32 && chm_size_of(t, 0) < 4 ? "small factor" : "element",
            count);
}

static void count_block_loads(chm_tally *t, const chm_walk *walk, uint32_t side)
{
    const double count = chm_walk_count(walk), width = fmin(walk->axes[0].length, STAGE);
    const int32_t stride = walk->axes[0].strides[side], next = walk->axes[1].strides[side];
    const bool short_rows = 2 * width <= STAGE && walk->axes[1].length > 1;
    if (stride == 1 && (!short_rows || next == (int32_t)width)) {
        count_loads(t, 1 + side, count);
        return;
    }
    chm_in_loop(t, "load %s",
                short_rows && !next ? "repeated"
                : stride == 0       ? "constant"
                : stride == 1       ? "rows"
                                    : "strided");
    chm_count_term(t, "element", count);
    chm_count_term(t, "row", count / width);
}

static void count_walk(chm_tally *t, const chm_walk *walk, const chm_narrowing *narrowing)
{
    const double count = chm_walk_count(walk), width = walk->axes[0].length;
    const double rows = fmin(fmax(floor(STAGE / width), 1), walk->axes[1].length);
    chm_count_term(t, "element", count);
    chm_in_loop(t, "%s", chm_op_name(t->op));
    chm_count_term(t, "stage", count / width / rows * ceil(width / STAGE));
    count_block_loads(t, walk, 0);
    count_block_loads(t, walk, 1);
    count_stores(t, narrowing, count);
}

static void binary_terms(chm_tally *t)
{
    const chm_binary_params *p = t->call.params;
    chm_in_loop(t, "binary %u", (unsigned)p->rule.combination);
    count_walk(t, &p->walk, &p->narrowing);
}

static void tflite_binary_terms(chm_tally *t)
{
    const chm_tflite_binary_params *p = t->call.params;
    const uint32_t operation = p->rule.operation;
    chm_in_loop(t, "tflite %s",
                operation < CHM_TFLITE_MUL         ? "sum"
                : operation < CHM_TFLITE_OVER_ROOT ? "product"
                                                   : "root");
    count_walk(t, &p->walk, &p->narrowing);
}

static void convert_terms(chm_tally *t)
{
    const chm_convert_params *p = t->call.params;
    chm_count_term(t, "element", p->count);
    count_loads(t, 1, p->count);
    count_stores(t, &p->narrowing, p->count);
}

static void function_terms(chm_tally *t)
{
    const chm_function_params *p = t->call.params;
    chm_count_term(t, "element", p->count);
    chm_count_term(t, "comparison", p->count * log2(p->segments));
    chm_count_term(t, "coefficient", (double)p->count * p->degree);
    count_loads(t, 1, p->count);
    count_stores(t, &p->narrowing, p->count);
}

/* For the ops whose parameters start with their count of elements. */
static void element_terms(chm_tally *t)
{
    const uint32_t *count = t->call.params;
    chm_in_loop(t, "%s %u to %u", chm_op_name(t->op), chm_size_of(t, 1), chm_size_of(t, 0));
    chm_count_term(t, "element", *count);
}

static void gate_terms(chm_tally *t)
{
    const chm_gate_params *p = t->call.params;
    const double pixels = (double)p->batches * p->pixels;
    chm_count_term(t, "pixel", pixels);
    chm_in_loop(t, "gate %u", chm_size_of(t, 1));
    chm_count_term(t, "element", pixels * p->channels);
}

static void count_moves(chm_tally *t, double rows, uint32_t bytes)
{
    chm_count_term(t, "row", rows);
    chm_count_term(t, bytes % 4 ? "odd byte" : "byte", rows * bytes);
}

static void copy_terms(chm_tally *t)
{
    const chm_walk *walk = t->call.params;
    const chm_axis inner = walk->axes[0], outer = walk->axes[1];
    const double count = chm_walk_count(walk), blocks = count / inner.length / outer.length;
    const unsigned size = chm_size_of(t, 0);
    chm_count_term(t, "block", blocks);
    if (inner.strides[0] == 1 && inner.length >= SHORT_ROW &&
        (inner.strides[1] == 1 || (inner.strides[1] == 0 && size == 1))) {
        chm_in_loop(t, inner.strides[1] ? "copy rows" : "fill rows");
        count_moves(t, count / inner.length, inner.length * size);
        return;
    }
    const bool turned = inner.length < SHORT_ROW && outer.length > inner.length;
    chm_count_term(t, "row", count / (turned ? outer.length : inner.length));
    chm_in_loop(t, "copy %u", size);
    chm_count_term(t, "element", count);
}

static void gather_terms(chm_tally *t)
{
    const chm_gather_params *p = t->call.params;
    if (p->inner == 1)
        chm_count_term(t, "element", (double)p->outer * p->picks);
    else
        count_moves(t, (double)p->outer * p->picks, p->inner * chm_size_of(t, 0));
}

static void scatter_terms(chm_tally *t)
{
    const chm_scatter_params *p = t->call.params;
    chm_count_term(t, "element", (double)p->outer * p->length * p->inner);
    chm_count_term(t, "pick", (double)p->outer * p->picks);
    chm_count_term(t, "update", (double)p->outer * p->picks * p->inner);
}

static void loop_terms(chm_tally *t)
{
    chm_count_term(t, "trip", 1);
}

static void strip_terms(chm_tally *t)
{
    const chm_strip_params *p = t->call.params;
    chm_count_term(t, "fetched row", p->mode == CHM_STRIP_FETCH ? p->rows : 0);
    chm_in_loop(t, "copy rows");
    count_moves(t, p->rows, chm_min(p->window.bytes, p->window.length));
}

static void lines_terms(chm_tally *t)
{
    const chm_lines_params *p = t->call.params;
    chm_count_term(t, "trip", 1);
    chm_in_loop(t, "copy rows");
    count_moves(t, 2, p->window.bytes - p->window.advance);
}

static void history_terms(chm_tally *t)
{
    const chm_history_params *p = t->call.params;
    chm_in_loop(t, "copy rows");
    count_moves(t, p->rows * (t->call.bytes[CHM_HISTORY_KEPT] ? 2 : 1), p->kept);
    count_moves(t, p->rows, p->fresh);
}

/* The edge of a signal is copied once, which does not count. */
static void latch_terms(chm_tally *t)
{
    const chm_latch_params *p = t->call.params;
    chm_in_loop(t, "copy rows");
    count_moves(t, p->end == UINT32_MAX ? p->rows : 0, p->bytes);
}

static void no_terms(chm_tally *t)
{
    (void)t;
}

static chm_term_lister *const listers[] = {
    [CHM_OP_ADD] = element_terms,
    [CHM_OP_ASYMMETRIC_CONV] = chm_layer_terms,
    [CHM_OP_ATTENTION] = chm_attention_terms,
    [CHM_OP_BINARY] = binary_terms,
    [CHM_OP_CLOCK] = no_terms,
    [CHM_OP_CONV] = chm_layer_terms,
    [CHM_OP_CONVERT] = convert_terms,
    [CHM_OP_COPY] = copy_terms,
    [CHM_OP_DENSE] = chm_dense_terms,
    [CHM_OP_DEPTHWISE] = chm_layer_terms,
    [CHM_OP_FUNCTION] = function_terms,
    [CHM_OP_GATE] = gate_terms,
    [CHM_OP_GATHER] = gather_terms,
    [CHM_OP_HISTORY] = history_terms,
    [CHM_OP_LATCH] = latch_terms,
    [CHM_OP_LINES] = lines_terms,
    [CHM_OP_LOOP] = loop_terms,
    [CHM_OP_MAGNITUDE_SPECTRUM] = chm_spectrum_terms,
    [CHM_OP_MATMUL] = chm_matmul_terms,
    [CHM_OP_MIXED_SPECTRUM] = chm_spectrum_terms,
    [CHM_OP_NORM] = chm_norm_terms,
    [CHM_OP_PACKED_CONV] = chm_layer_terms,
    [CHM_OP_PACKED_RECURRENT] = chm_recurrent_terms,
    [CHM_OP_PACKED_WIDE_CONV] = chm_layer_terms,
    [CHM_OP_POOL] = chm_pool_terms,
    [CHM_OP_PRECISE_ATTENTION] = chm_attention_terms,
    [CHM_OP_RECURRENT] = chm_recurrent_terms,
    [CHM_OP_REDUCE] = chm_reduce_terms,
    [CHM_OP_SCATTER] = scatter_terms,
    [CHM_OP_SIGNAL] = chm_signal_terms,
    [CHM_OP_SIGNAL_FFT] = chm_signal_fft_terms,
    [CHM_OP_SOFTMAX] = chm_softmax_terms,
    [CHM_OP_SPECTRUM] = chm_spectrum_terms,
    [CHM_OP_SPLINE] = element_terms,
    [CHM_OP_STRIP] = strip_terms,
    [CHM_OP_TABLE] = element_terms,
    [CHM_OP_TFLITE_BINARY] = tflite_binary_terms,
    [CHM_OP_TFLITE_LSTM] = chm_tflite_lstm_terms,
    [CHM_OP_TFLITE_SOFTMAX] = chm_tflite_softmax_terms,
    [CHM_OP_TOP_K] = chm_top_k_terms,
    [CHM_OP_WIDE_ADD] = element_terms,
    [CHM_OP_WIDE_ATTENTION] = chm_attention_terms,
    [CHM_OP_WIDE_CONV] = chm_layer_terms,
    [CHM_OP_WIDE_MASKED_ATTENTION] = chm_attention_terms,
    [CHM_OP_WIDE_SIGNAL_FFT] = chm_signal_fft_terms,
};

bool chm_list_terms(const chm_header *blob, uint32_t node, const chm_board *board,
                    chm_term_sink *sink, void *context)
{
    const chm_node_record *record = &chm_nodes(blob)[node];
    if (record->op >= sizeof listers / sizeof *listers || !listers[record->op])
        return false;
    chm_tally t = {.op = record->op, .board = board, .sink = sink, .context = context};
    t.runs = chm_node_runs(blob, node);
    chm_describe_call(blob, record, &t.call);
    for (uint32_t i = 0; i < record->operands.count; i++) {
        const chm_tensor_record *operand = chm_operand(blob, record, i);
        t.call.data[i] =
            operand->space == CHM_IN_BLOB ? (void *)chm_at(blob, operand->offset) : NULL;
    }
    chm_in_loop(&t, "dispatch");
    chm_count_term(&t, "node", 1);
    chm_in_loop(&t, "%s", chm_op_name(t.op));
    listers[t.op](&t);
    return true;
}
