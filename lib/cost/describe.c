/* The table of descriptions, and those of the ops that use no MACs. */
#include "lib/cost/describe.h"

#include "ops/core/codes.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/convert.h"
#include "ops/elementwise/function.h"
#include "ops/elementwise/gate.h"
#include "ops/elementwise/spline.h"
#include "ops/elementwise/table.h"
#include "ops/elementwise/wide_add.h"
#include "ops/loop/lines.h"
#include "ops/loop/strip.h"
#include "ops/movement/gather.h"
#include "ops/movement/scatter.h"
#include "ops/reduce/norm.h"
#include "ops/reduce/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/softmax.h"
#include "ops/reduce/top_k.h"
#include "ops/stream/history.h"
#include "ops/stream/latch.h"
#include "ops/tflite/tflite_binary.h"
#include "ops/tflite/tflite_softmax.h"

/* Each element is a row of one cell, which takes an element of each of the first `operands`. */
static void each_element(const chm_call *call, chm_demand *d, uint32_t operands, uint64_t count,
                         uint64_t instructions)
{
    d->rows = count;
    d->instructions = instructions;
    for (uint32_t i = 0; i < operands; i++) {
        d->cell_bytes += chm_element_bytes(call, i);
        chm_touch(call, d, i, count);
    }
    d->held_bytes = d->cell_bytes;
}

static void describe_copy(const chm_call *call, chm_demand *d)
{
    each_element(call, d, 2, chm_walk_count(call->params), CHM_ALU_SIMPLE);
}

static void describe_loop(const chm_call *call, chm_demand *d)
{
    (void)call;
    d->touched[0] = 0;
}

static void describe_strip(const chm_call *call, chm_demand *d)
{
    const chm_strip_params *p = call->params;
    uint32_t bytes = chm_times(p->rows, p->window.bytes);
    each_element(call, d, 2, bytes / chm_greater(chm_element_bytes(call, 0), 1), CHM_ALU_SIMPLE);
}

/* The history goes in and out. */
static void describe_lines(const chm_call *call, chm_demand *d)
{
    const chm_lines_params *p = call->params;
    uint32_t kept =
        (p->window.bytes - p->window.advance) / chm_greater(chm_element_bytes(call, 0), 1);
    each_element(call, d, 2, chm_max(2 * kept, 1), CHM_ALU_SIMPLE);
}

static void describe_clock(const chm_call *call, chm_demand *d)
{
    each_element(call, d, 1, 1, CHM_ALU_SIMPLE);
}

/* What is kept apart goes in and out. */
static void describe_history(const chm_call *call, chm_demand *d)
{
    const chm_history_params *p = call->params;
    uint32_t bytes = chm_plus(p->rows * (p->kept + p->fresh), call->bytes[CHM_HISTORY_KEPT]);
    each_element(call, d, CHM_HISTORY_OPERANDS,
                 chm_max(bytes / chm_greater(chm_element_bytes(call, 0), 1), 1), CHM_ALU_SIMPLE);
}

static void describe_latch(const chm_call *call, chm_demand *d)
{
    const chm_latch_params *p = call->params;
    each_element(call, d, 2,
                 chm_max(p->rows * p->bytes / chm_greater(chm_element_bytes(call, 0), 1), 1),
                 CHM_ALU_SIMPLE);
}

static void describe_gather(const chm_call *call, chm_demand *d)
{
    const chm_gather_params *p = call->params;
    each_element(call, d, 2, chm_times(chm_times(p->outer, p->picks), p->inner), CHM_ALU_LOOKUP);
}

/* It moves every element, and looks up the place of each update. */
static void describe_scatter(const chm_call *call, chm_demand *d)
{
    const chm_scatter_params *p = call->params;
    uint32_t lines = chm_times(p->outer, chm_plus(p->length, p->picks));
    each_element(call, d, 2, chm_times(lines, p->inner), CHM_ALU_LOOKUP);
}

static void describe_convert(const chm_call *call, chm_demand *d)
{
    const chm_convert_params *p = call->params;
    each_element(call, d, 2, p->count, CHM_ALU_RESCALE);
}

static void describe_table(const chm_call *call, chm_demand *d)
{
    const chm_table_params *p = call->params;
    each_element(call, d, 2, p->count, CHM_ALU_LOOKUP);
}

static void describe_function(const chm_call *call, chm_demand *d)
{
    const chm_function_params *p = call->params;
    each_element(call, d, 2, p->count, CHM_ALU_CURVE);
}

static void describe_spline(const chm_call *call, chm_demand *d)
{
    const chm_spline_params *p = call->params;
    each_element(call, d, 2, p->count, CHM_ALU_CURVE);
}

static void describe_wide_add(const chm_call *call, chm_demand *d)
{
    const chm_wide_add_params *p = call->params;
    each_element(call, d, 3, p->count, CHM_ALU_COMBINE);
}

static void describe_add(const chm_call *call, chm_demand *d)
{
    const chm_add_params *p = call->params;
    each_element(call, d, 3, p->count, CHM_ALU_COMBINE);
}

static void describe_gate(const chm_call *call, chm_demand *d)
{
    const chm_gate_params *p = call->params;
    uint32_t gains = chm_times(p->batches, p->channels);
    each_element(call, d, 3, chm_times(gains, p->pixels), CHM_ALU_COMBINE);
    chm_touch(call, d, 2, gains);
}

static void describe_binary(const chm_call *call, chm_demand *d)
{
    const chm_binary_params *p = call->params;
    bool divides = p->rule.combination == CHM_COMBINE_DIV;
    each_element(call, d, 3, chm_walk_count(&p->walk), divides ? CHM_ALU_CURVE : CHM_ALU_COMBINE);
}

static void describe_tflite_binary(const chm_call *call, chm_demand *d)
{
    const chm_tflite_binary_params *p = call->params;
    each_element(call, d, 3, chm_walk_count(&p->walk), CHM_ALU_COMBINE);
}

static void describe_pool(const chm_call *call, chm_demand *d)
{
    const chm_pool_params *p = call->params;
    uint64_t taps = chm_times(p->rows.taps, p->columns.taps);
    uint32_t pixels = chm_times(p->batch, chm_times(p->rows.outputs, p->columns.outputs));
    each_element(call, d, 1, chm_times(pixels, p->channels),
                 taps * CHM_ALU_SIMPLE + (p->mode == CHM_POOL_MAX ? 0 : CHM_ALU_RESCALE));
    d->cell_bytes += taps * chm_element_bytes(call, 1);
}

static void describe_reduce(const chm_call *call, chm_demand *d)
{
    const chm_reduce_params *p = call->params;
    d->rows = chm_times(p->outer, p->inner);
    d->columns = p->length;
    d->instructions = CHM_ALU_SIMPLE;
    d->cell_bytes = chm_element_bytes(call, 1);
    d->row_bytes = chm_element_bytes(call, 0);
    d->held_bytes = d->cell_bytes + d->row_bytes;
}

/* At worst, an element passes every level of the heap. */
static void describe_top_k(const chm_call *call, chm_demand *d)
{
    const chm_top_k_params *p = call->params;
    d->rows = chm_times(p->outer, p->inner);
    d->columns = p->length;
    for (uint32_t entries = p->k; entries; entries /= 2)
        d->instructions += CHM_ALU_LOOKUP;
    d->cell_bytes = chm_element_bytes(call, 1);
    d->row_bytes = (uint64_t)p->k * chm_element_bytes(call, 0);
    d->held_bytes = d->cell_bytes + d->row_bytes;
}

/* An op that sweeps a row to measure it, and again to change it. */
static void each_line(const chm_call *call, chm_demand *d, uint32_t rows, uint32_t length,
                      uint64_t instructions)
{
    each_element(call, d, 2, chm_times(rows, length), instructions);
    d->rows = rows;
    d->columns = d->grains = length;
    d->grain_bytes = d->carried_bytes = chm_element_bytes(call, 1);
    d->carries = 1;
}

static void describe_softmax(const chm_call *call, chm_demand *d)
{
    const chm_softmax_params *p = call->params;
    each_line(call, d, p->rows, p->length, CHM_ALU_CURVE);
}

static void describe_tflite_softmax(const chm_call *call, chm_demand *d)
{
    const chm_tflite_softmax_params *p = call->params;
    each_line(call, d, p->rows, p->length, CHM_ALU_CURVE);
}

static void describe_norm(const chm_call *call, chm_demand *d)
{
    const chm_norm_params *p = call->params;
    each_line(call, d, p->rows, p->channels, CHM_ALU_NORM);
    d->weight_bytes = d->touched[2] + d->touched[3];
}

bool chm_demand_of(uint32_t op, const chm_call *call, chm_demand *demand)
{
    static chm_describer *const describers[] = {
        [CHM_OP_ADD] = describe_add,
        [CHM_OP_ASYMMETRIC_CONV] = chm_describe_conv,
        [CHM_OP_ATTENTION] = chm_describe_attention,
        [CHM_OP_BINARY] = describe_binary,
        [CHM_OP_CLOCK] = describe_clock,
        [CHM_OP_CONV] = chm_describe_conv,
        [CHM_OP_CONVERT] = describe_convert,
        [CHM_OP_COPY] = describe_copy,
        [CHM_OP_CUSTOM] = chm_describe_custom,
        [CHM_OP_DENSE] = chm_describe_dense,
        [CHM_OP_DEPTHWISE] = chm_describe_conv,
        [CHM_OP_FUNCTION] = describe_function,
        [CHM_OP_GATE] = describe_gate,
        [CHM_OP_GATHER] = describe_gather,
        [CHM_OP_HISTORY] = describe_history,
        [CHM_OP_LATCH] = describe_latch,
        [CHM_OP_LINES] = describe_lines,
        [CHM_OP_LOOP] = describe_loop,
        [CHM_OP_MAGNITUDE_SPECTRUM] = chm_describe_magnitude_spectrum,
        [CHM_OP_MATMUL] = chm_describe_matmul,
        [CHM_OP_MIXED_SPECTRUM] = chm_describe_mixed_spectrum,
        [CHM_OP_NORM] = describe_norm,
        [CHM_OP_PACKED_CONV] = chm_describe_packed_conv,
        [CHM_OP_PACKED_RECURRENT] = chm_describe_packed_recurrent,
        [CHM_OP_PACKED_WIDE_CONV] = chm_describe_packed_conv,
        [CHM_OP_POOL] = describe_pool,
        [CHM_OP_PRECISE_ATTENTION] = chm_describe_attention,
        [CHM_OP_RECURRENT] = chm_describe_recurrent,
        [CHM_OP_REDUCE] = describe_reduce,
        [CHM_OP_SCATTER] = describe_scatter,
        [CHM_OP_SIGNAL] = chm_describe_signal,
        [CHM_OP_SIGNAL_FFT] = chm_describe_signal_fft,
        [CHM_OP_SOFTMAX] = describe_softmax,
        [CHM_OP_SPECTRUM] = chm_describe_spectrum,
        [CHM_OP_SPLINE] = describe_spline,
        [CHM_OP_STRIP] = describe_strip,
        [CHM_OP_TABLE] = describe_table,
        [CHM_OP_TFLITE_BINARY] = describe_tflite_binary,
        [CHM_OP_TFLITE_LSTM] = chm_describe_tflite_lstm,
        [CHM_OP_TFLITE_SOFTMAX] = describe_tflite_softmax,
        [CHM_OP_TOP_K] = describe_top_k,
        [CHM_OP_WIDE_ADD] = describe_wide_add,
        [CHM_OP_WIDE_ATTENTION] = chm_describe_attention,
        [CHM_OP_WIDE_CONV] = chm_describe_conv,
        [CHM_OP_WIDE_MASKED_ATTENTION] = chm_describe_attention,
        [CHM_OP_WIDE_SIGNAL_FFT] = chm_describe_signal_fft,
    };
    if (op >= sizeof describers / sizeof *describers || !describers[op])
        return false;
    *demand = (chm_demand){.passes = 1, .rows = 1, .columns = 1};
    for (uint32_t i = 0; i < CHM_MAX_OPERANDS; i++)
        demand->touched[i] = call->bytes[i];
    describers[op](call, demand);
    return true;
}
