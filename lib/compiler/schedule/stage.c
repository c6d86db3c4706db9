/* What the scheduler knows of each op. */
#include "lib/compiler/schedule/stage.h"

#include "ops/conv/geometry.h"
#include "ops/core/walk.h"
#include "ops/elementwise/gate.h"
#include "ops/movement/gather.h"
#include "ops/product/dense.h"
#include "ops/reduce/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/spectrum/spectrum.h"

static int64_t size_of(const chm_stage *stage, size_t operand)
{
    const chm_buffer *buffer = stage->instruction->operands[operand];
    return buffer ? chm_max(chm_type_size(buffer->format.type), 1) : 1;
}

/* Each unit takes its own `elements` of an operand, if that is present. */
static void take_each(chm_stage *stage, size_t operand, int64_t elements)
{
    int64_t bytes = stage->instruction->operands[operand] ? elements * size_of(stage, operand) : 0;
    stage->flows[operand] = (chm_flow){bytes, 0, bytes, .length = stage->units * bytes};
}

/* Each unit takes a window of operand 1, whose items have this many elements. */
static void take_window(chm_stage *stage, chm_flow items, int64_t elements, chm_edges edges)
{
    int64_t bytes = elements * size_of(stage, 1);
    stage->flows[1] = (chm_flow){items.pitch * bytes, items.start * bytes, items.span * bytes,
                                 .length = items.length * bytes};
    if (items.start < 0 || items.start + chm_portion_bytes(&items, stage->units) > items.length)
        stage->edges = edges;
}

/* ---- Ops whose first parameter counts their units ---- */

static void describe_rows(chm_stage *stage, size_t inputs, int64_t output, int64_t input)
{
    stage->units = *(const uint32_t *)stage->instruction->params;
    take_each(stage, 0, output);
    for (size_t i = 1; i <= inputs; i++)
        take_each(stage, i, input);
}

static void describe_unary(chm_stage *stage)
{
    describe_rows(stage, 1, 1, 1);
}

static void describe_sum(chm_stage *stage)
{
    describe_rows(stage, 2, 1, 1);
}

/* The second parameter is the length of a row. */
static void describe_line(chm_stage *stage)
{
    uint32_t length = ((const uint32_t *)stage->instruction->params)[1];
    describe_rows(stage, 1, length, length);
}

static void resize_rows(void *params, const chm_portion *portion, const chm_stage *stage)
{
    (void)stage;
    *(uint32_t *)params = (uint32_t)portion->units;
}

static void describe_dense(chm_stage *stage)
{
    const chm_dense_params *p = stage->instruction->params;
    describe_rows(stage, 1, p->filters, p->depth);
}

static void resize_dense(void *params, const chm_portion *portion, const chm_stage *stage)
{
    chm_dense_params *p = params;
    resize_rows(params, portion, stage);
    p->lane_rows = chm_min(p->lane_rows, p->rows);
}

static void describe_gate(chm_stage *stage)
{
    const chm_gate_params *p = stage->instruction->params;
    stage->units = p->batches == 1 ? p->pixels : 0;
    take_each(stage, 0, p->channels);
    take_each(stage, 1, p->channels);
}

static void resize_gate(void *params, const chm_portion *portion, const chm_stage *stage)
{
    (void)stage;
    ((chm_gate_params *)params)->pixels = (uint32_t)portion->units;
}

static void describe_gather(chm_stage *stage)
{
    const chm_gather_params *p = stage->instruction->params;
    stage->units = p->outer > 1 ? p->outer : p->picks;
    take_each(stage, 0, p->outer > 1 ? (int64_t)p->picks * p->inner : p->inner);
    if (p->outer > 1)
        take_each(stage, 1, (int64_t)p->length * p->inner);
    else
        take_each(stage, 2, 1);
}

static void resize_gather(void *params, const chm_portion *portion, const chm_stage *stage)
{
    (void)stage;
    chm_gather_params *p = params;
    *(p->outer > 1 ? &p->outer : &p->picks) = (uint32_t)portion->units;
}

static void describe_reduce(chm_stage *stage)
{
    const chm_reduce_params *p = stage->instruction->params;
    stage->units = p->outer;
    take_each(stage, 0, p->inner);
    take_each(stage, 1, (int64_t)p->length * p->inner);
}

static void resize_reduce(void *params, const chm_portion *portion, const chm_stage *stage)
{
    (void)stage;
    ((chm_reduce_params *)params)->outer = (uint32_t)portion->units;
}

/* ---- Windows: a unit is an image of a batch, else a row, else a pixel of the only row ---- */

static int conv_axis(const chm_conv_params *p)
{
    return p->in[0] == 1 && p->out[0] == 1;
}

static int64_t conv_span(const chm_conv_params *p, int axis)
{
    return (p->pool[axis] - 1) * p->stride[axis] + (p->size[axis] - 1) * p->dilation[axis] + 1;
}

static void describe_conv(chm_stage *stage)
{
    const chm_conv_params *p = stage->instruction->params;
    int axis = conv_axis(p);
    int64_t channels = (int64_t)chm_group_count(p) * p->channels;
    stage->units = p->batches > 1 ? p->batches : p->out[axis];
    int64_t outputs = chm_output_pixels(p) / stage->units * chm_output_channels(p);
    take_each(stage, CHM_CONV_OUTPUT, outputs);
    take_each(stage, CHM_CONV_ADDEND, outputs);
    stage->fill = (uint8_t)p->input_zero;
    if (p->batches > 1)
        take_each(stage, CHM_CONV_INPUT, channels * p->in[0] * p->in[1]);
    else
        take_window(stage,
                    (chm_flow){(int64_t)p->stride[axis] * p->pool[axis], -(int64_t)p->before[axis],
                               conv_span(p, axis), .length = p->in[axis]},
                    axis == 0 ? channels * p->in[1] : channels, CHM_FILLED_EDGES);
}

static void resize_conv(void *params, const chm_portion *portion, const chm_stage *stage)
{
    chm_conv_params *p = params;
    int axis = conv_axis(p);
    uint32_t units = (uint32_t)portion->units;
    p->shape.pixels =
        (uint32_t)((p->shape.pixels * portion->units + stage->units - 1) / stage->units);
    if (p->batches > 1) {
        p->batches = units;
    } else {
        p->out[axis] = units;
        p->in[axis] = (units - 1) * p->stride[axis] * p->pool[axis] + (uint32_t)conv_span(p, axis);
        p->before[axis] = 0;
    }
    uint32_t pixels = chm_output_pixels(p);
    p->lane_pixels = chm_min(p->lane_pixels, pixels);
}

static bool pools_rows(const chm_pool_params *p)
{
    return p->rows.length > 1 || p->rows.outputs > 1;
}

static void describe_pool(chm_stage *stage)
{
    const chm_pool_params *p = stage->instruction->params;
    const chm_pool_axis *a = pools_rows(p) ? &p->rows : &p->columns;
    int64_t channels = p->channels;
    if (p->batch == 1 && (a->counted_first > a->before || a->counted_end < a->before + a->length))
        return;
    stage->units = p->batch > 1 ? p->batch : a->outputs;
    take_each(stage, 0, channels * p->batch * p->rows.outputs * p->columns.outputs / stage->units);
    if (p->batch > 1)
        take_each(stage, 1, channels * p->rows.length * p->columns.length);
    else
        take_window(stage,
                    (chm_flow){a->stride, -(int64_t)a->before, (a->taps - 1) * a->dilation + 1,
                               .length = a->length},
                    pools_rows(p) ? channels * p->columns.length : channels, CHM_OWN_EDGES);
}

static void resize_pool(void *params, const chm_portion *portion, const chm_stage *stage)
{
    chm_pool_params *p = params;
    if (p->batch > 1) {
        p->batch = (uint32_t)portion->units;
        return;
    }
    chm_pool_axis *a = pools_rows(p) ? &p->rows : &p->columns;
    int64_t item = stage->flows[1].pitch / a->stride, passed = portion->first * a->stride;
    a->outputs = (uint32_t)portion->units;
    a->length = (uint32_t)(portion->present / item);
    a->before = (uint32_t)(portion->missing / item);
    /* Without padding a pool has one form for all trips, and every tap that matters counts. */
    bool padded = stage->edges == CHM_OWN_EDGES;
    a->counted_first = padded ? (uint32_t)chm_clamp64(a->counted_first - passed, 0, INT32_MAX) : 0;
    a->counted_end =
        padded ? (uint32_t)chm_clamp64(a->counted_end - passed, 0, INT32_MAX) : a->length;
}

/* Pre-emphasis reads one sample before each frame. */
static void describe_spectrum(chm_stage *stage)
{
    const chm_spectrum_params *p = stage->instruction->params;
    stage->units = p->clips == 1 && p->hop ? p->frames : 0;
    take_each(stage, CHM_SPECTRUM_Y, p->filters);
    take_window(stage, (chm_flow){p->hop, p->start - INT64_C(1), p->taps + 1, .length = p->samples},
                1, CHM_OWN_EDGES);
}

static void resize_spectrum(void *params, const chm_portion *portion, const chm_stage *stage)
{
    chm_spectrum_params *p = params;
    p->frames = (uint32_t)portion->units;
    p->samples = (uint32_t)(portion->present / size_of(stage, CHM_SPECTRUM_X));
    p->start = (int32_t)(1 - portion->missing / size_of(stage, CHM_SPECTRUM_X));
}

/* ---- Walks, which are the first parameter: a unit is an index on the slowest axis ---- */

static uint32_t slowest_axis(const chm_walk *walk)
{
    uint32_t axis = walk->rank - 1;
    while (axis > 0 && walk->axes[axis].length == 1)
        axis--;
    return axis;
}

/* In elements. The pitch is negative if the walk goes backwards. */
static chm_flow walk_flow(const chm_walk *walk, size_t tensor)
{
    const chm_axis *slowest = &walk->axes[slowest_axis(walk)];
    chm_flow flow = {slowest->strides[tensor], walk->starts[tensor], .span = 1};
    for (const chm_axis *axis = walk->axes; axis < slowest; axis++) {
        int64_t reach = (int64_t)(axis->length - 1) * axis->strides[tensor];
        flow.start += reach < 0 ? reach : 0;
        flow.span += reach < 0 ? -reach : reach;
    }
    return flow;
}

static void take_walk(chm_stage *stage, size_t operand, size_t tensor)
{
    chm_flow flow = walk_flow(stage->instruction->params, tensor);
    int64_t size = size_of(stage, operand);
    stage->units = flow.pitch < 0 ? 0 : stage->units;
    stage->flows[operand] =
        (chm_flow){flow.pitch * size, flow.start * size, flow.span * size,
                   .length = (int64_t)chm_buffer_bytes(stage->instruction->operands[operand])};
}

static void describe_binary(chm_stage *stage)
{
    const chm_walk *walk = stage->instruction->params;
    stage->units = walk->axes[slowest_axis(walk)].length;
    take_each(stage, 0, chm_walk_count(walk) / stage->units);
    take_walk(stage, 1, 0);
    take_walk(stage, 2, 1);
}

/* The axis of a COPY's input with the longest stride, but for the slowest. */
static uint32_t layer_axis(const chm_walk *walk)
{
    uint32_t longest = 0;
    for (uint32_t axis = 1; axis < slowest_axis(walk); axis++)
        if (walk->axes[axis].strides[1] > walk->axes[longest].strides[1])
            longest = axis;
    return longest;
}

/* Where channels move last, a unit needs a little of each, and not all that lies between. */
static void take_layers(chm_stage *stage)
{
    const chm_walk *walk = stage->instruction->params;
    const chm_axis *axis = &walk->axes[layer_axis(walk)];
    chm_flow flow = stage->flows[1];
    flow.layers = axis->length;
    flow.length = axis->strides[1] * size_of(stage, 1);
    flow.span -= (flow.layers - 1) * flow.length;
    if (slowest_axis(walk) > 0 && flow.pitch > 0 && flow.layers > 1 && flow.length > 0 &&
        flow.start + chm_portion_bytes(&flow, stage->units) <= flow.length &&
        flow.layers * flow.length <= stage->flows[1].length)
        stage->flows[1] = flow;
}

static void describe_copy(chm_stage *stage)
{
    const chm_walk *walk = stage->instruction->params;
    chm_flow output = walk_flow(walk, 0);
    int64_t units = walk->axes[slowest_axis(walk)].length;
    if (output.pitch <= 0 || output.start + output.span > output.pitch ||
        units * output.pitch > (int64_t)stage->instruction->operands[0]->count)
        return;
    stage->units = units;
    stage->sparse = chm_walk_count(walk) != units * output.pitch;
    take_each(stage, 0, output.pitch);
    take_walk(stage, 1, 1);
    take_layers(stage);
}

static void resize_walk(void *params, const chm_portion *portion, const chm_stage *stage)
{
    chm_walk *walk = params;
    size_t operand = stage->instruction->op == CHM_OP_COPY ? 0 : 1;
    if (stage->flows[1].layers)
        walk->axes[layer_axis(walk)].strides[1] =
            (int32_t)(chm_portion_bytes(&stage->flows[1], portion->units) / size_of(stage, 1));
    walk->axes[slowest_axis(walk)].length = (uint32_t)portion->units;
    for (size_t tensor = 0; tensor < 2; tensor++, operand++)
        if (operand > 0 && stage->flows[operand].pitch)
            walk->starts[tensor] -=
                (uint32_t)(stage->flows[operand].start / size_of(stage, operand));
}

/* A COPY of a few runs of neighbours, as in a slice, a join or a repeated edge. */
static size_t describe_runs(const chm_instruction *copy, chm_stage *stages)
{
    const chm_walk *walk = copy->params;
    const chm_axis *run = &walk->axes[0], *runs = &walk->axes[1];
    if (run->strides[0] != 1 || run->strides[1] != 1 || slowest_axis(walk) > 1 ||
        runs->length > CHM_MOST_RUNS)
        return 0;
    for (uint32_t r = 0; r < runs->length; r++) {
        stages[r] = (chm_stage){copy, run->length, .passes = true};
        for (size_t i = 0; i < 2; i++) {
            int64_t size = size_of(&stages[r], i);
            stages[r].flows[i] =
                (chm_flow){size, (walk->starts[i] + (int64_t)r * runs->strides[i]) * size, size,
                           .length = (int64_t)chm_buffer_bytes(copy->operands[i])};
        }
    }
    return runs->length;
}

/* ---- The table ---- */

typedef struct stage_kind {
    void (*describe)(chm_stage *stage); /* leaves `units` at 0 if it cannot */
    void (*resize)(void *params, const chm_portion *portion, const chm_stage *stage);
} stage_kind;

static stage_kind kind_of(uint32_t op)
{
    static const stage_kind kinds[] = {
        [CHM_OP_ADD] = {describe_sum, resize_rows},
        [CHM_OP_ASYMMETRIC_CONV] = {describe_conv, resize_conv},
        [CHM_OP_BINARY] = {describe_binary, resize_walk},
        [CHM_OP_CONV] = {describe_conv, resize_conv},
        [CHM_OP_CONVERT] = {describe_unary, resize_rows},
        [CHM_OP_COPY] = {describe_copy, resize_walk},
        [CHM_OP_DENSE] = {describe_dense, resize_dense},
        [CHM_OP_DEPTHWISE] = {describe_conv, resize_conv},
        [CHM_OP_FUNCTION] = {describe_unary, resize_rows},
        [CHM_OP_GATE] = {describe_gate, resize_gate},
        [CHM_OP_GATHER] = {describe_gather, resize_gather},
        [CHM_OP_MAGNITUDE_SPECTRUM] = {describe_spectrum, resize_spectrum},
        [CHM_OP_MIXED_SPECTRUM] = {describe_spectrum, resize_spectrum},
        [CHM_OP_NORM] = {describe_line, resize_rows},
        [CHM_OP_PACKED_CONV] = {describe_conv, resize_conv},
        [CHM_OP_PACKED_WIDE_CONV] = {describe_conv, resize_conv},
        [CHM_OP_POOL] = {describe_pool, resize_pool},
        [CHM_OP_REDUCE] = {describe_reduce, resize_reduce},
        [CHM_OP_SOFTMAX] = {describe_line, resize_rows},
        [CHM_OP_SPECTRUM] = {describe_spectrum, resize_spectrum},
        [CHM_OP_SPLINE] = {describe_unary, resize_rows},
        [CHM_OP_TABLE] = {describe_unary, resize_rows},
        [CHM_OP_TFLITE_BINARY] = {describe_binary, resize_walk},
        [CHM_OP_TFLITE_SOFTMAX] = {describe_line, resize_rows},
        [CHM_OP_WIDE_ADD] = {describe_sum, resize_rows},
        [CHM_OP_WIDE_CONV] = {describe_conv, resize_conv},
    };
    return op < sizeof kinds / sizeof *kinds ? kinds[op] : (stage_kind){0};
}

bool chm_is_convolution(uint32_t op)
{
    return kind_of(op).describe == describe_conv;
}

/* An op that is told of its edges must be left something to read on every trip. */
static bool every_unit_reads(const chm_stage *stage)
{
    const chm_flow *flow = &stage->flows[1];
    return flow->start + flow->span > 0 &&
           flow->start + (stage->units - 1) * flow->pitch < flow->length;
}

size_t chm_stages_of(const chm_instruction *instruction, chm_stage stages[CHM_MOST_RUNS])
{
    size_t runs = instruction->op == CHM_OP_COPY ? describe_runs(instruction, stages) : 0;
    stage_kind kind = kind_of(instruction->op);
    if (runs || !kind.describe)
        return runs;
    stages[0] = (chm_stage){.instruction = instruction};
    kind.describe(stages);
    return stages->units > 1 && (stages->edges != CHM_OWN_EDGES || every_unit_reads(stages));
}

void chm_resize_stage(const chm_stage *stage, const chm_portion *portion, const chm_target *target,
                      void *params)
{
    uint32_t op = stage->instruction->op, fewest = target->conv.fewest_pixels;
    stage_kind kind = kind_of(op);
    if (kind.resize)
        kind.resize(params, portion, stage);
    if (portion->lean && chm_is_convolution(op) && !chm_is_depthwise(params)) {
        chm_conv_params *p = params;
        p->lane_pixels = chm_min(p->lane_pixels, chm_divide_up(fewest, p->pool[0] * p->pool[1]));
    } else if (portion->lean && op == CHM_OP_DENSE) {
        chm_dense_params *p = params;
        p->lane_rows = chm_min(p->lane_rows, fewest);
    }
}
