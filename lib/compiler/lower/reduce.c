/* Reductions and pools. */
#include "ops/reduce/reduce.h"
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"
#include "ops/reduce/pool.h"

enum {
    /* A pool that reads more for one pixel makes too long a slice. */
    MOST_POOL_READS = 1 << 16
};

static void add_reduce(chm_program *program, chm_buffer *to, chm_buffer *from, chm_range clamp,
                       const chm_shape *shape, chm_reduce reduce)
{
    chm_reduction kind = reduce.reduction;
    chm_reduce_params params = {.mode = CHM_REDUCE_EXTREME,
                                .smallest = kind == CHM_SMALLEST || kind == CHM_ARGMIN,
                                .outer = (uint32_t)chm_span(shape, 0, reduce.first),
                                .length = (uint32_t)chm_span(shape, reduce.first, reduce.end),
                                .inner = (uint32_t)chm_span(shape, reduce.end, shape->rank),
                                .zero = from->format.zero};
    double scale = from->format.scale;
    if (kind == CHM_SUM || kind == CHM_MEAN) {
        scale /= kind == CHM_MEAN ? params.length : 1;
        params.mode = CHM_REDUCE_SUM;
        params.drop = chm_shift_up_to(scale, chm_word_scale(to->format));
        scale = ldexp(scale, (int)params.drop);
    } else if (kind == CHM_ARGMAX || kind == CHM_ARGMIN) {
        params.mode = reduce.last_index ? CHM_REDUCE_LAST_INDEX : CHM_REDUCE_FIRST_INDEX;
        scale = 1;
    }
    params.narrowing = chm_narrowing_to(to->format, scale, clamp);
    chm_buffer *operands[] = {to, from};
    chm_add_instruction(program, CHM_OP_REDUCE, &params, sizeof params, operands, 2);
}

void chm_lower_reduce(chm_program *program, const chm_node *node)
{
    const chm_tensor *input = node->inputs[0];
    chm_reduce reduce = node->as.reduce;
    chm_buffer *from = chm_buffer_of(program, input);
    chm_buffer *to = chm_buffer_of(program, node->outputs[0]);
    if (reduce.reduction != CHM_MEAN || !node->outputs[0]->integer) {
        add_reduce(program, to, from, node->clamp, &input->shape, reduce);
        return;
    }
    /* The mean of whole numbers is truncated. */
    chm_buffer *sums = chm_temporary(program, CHM_WHOLE_NUMBERS, to->count);
    reduce.reduction = CHM_SUM;
    add_reduce(program, sums, from, CHM_NO_CLAMP, &input->shape, reduce);
    double length = (double)chm_span(&input->shape, reduce.first, reduce.end);
    chm_lower_terms(program, to, node->clamp, CHM_DIV, chm_term_of(sums, 1),
                    chm_scalar_term(program, CHM_WHOLE_NUMBERS, length));
}

static chm_pool_axis pool_axis(const chm_node *node, int axis)
{
    const chm_pool *pool = &node->as.pool;
    const chm_window *window = &pool->window;
    int64_t length = node->inputs[0]->shape.dims[1 + axis], before = window->before[axis];
    int64_t after = pool->count_padding ? window->after[axis] - pool->uncounted[axis] : 0;
    return (chm_pool_axis){.length = (uint32_t)length,
                           .outputs = (uint32_t)node->outputs[0]->shape.dims[1 + axis],
                           .taps = (uint32_t)window->size[axis],
                           .stride = (uint32_t)window->stride[axis],
                           .dilation = (uint32_t)window->dilation[axis],
                           .before = (uint32_t)before,
                           .counted_first = pool->count_padding ? 0 : (uint32_t)before,
                           .counted_end = (uint32_t)(before + length + after)};
}

static bool covers_axis(const chm_node *node, int index)
{
    const chm_pool_axis axis = pool_axis(node, index);
    return axis.outputs == 1 && axis.taps == axis.length && axis.dilation == 1 && !axis.before;
}

static void set_average(chm_pool_params *params, const chm_node *node, chm_format from,
                        chm_format to)
{
    const chm_quantisation *quantisation = node->inputs[0]->quantisation;
    if (node->tflite && quantisation && from.type == CHIMERA_INT8) {
        /* TFLite averages the stored values, whatever the scales, and rounds away from stored 0. */
        params->mode = CHM_POOL_ROUNDED_AVERAGE;
        params->zero = quantisation->type == CHIMERA_UINT8 ? INT8_MIN : 0;
        params->narrowing = (chm_narrowing){{1, 0},
                                            chm_encode(to, node->clamp.low) - params->zero,
                                            chm_encode(to, node->clamp.high) - params->zero,
                                            params->zero};
        return;
    }
    const int64_t *plain = chm_origin_of(node)->inputs[0]->shape.dims;
    double most = chm_format_reach(from) / from.scale *
                  chm_min(params->rows.taps, (uint32_t)plain[1]) *
                  chm_min(params->columns.taps, (uint32_t)plain[2]);
    params->mode = CHM_POOL_AVERAGE;
    params->zero = from.zero;
    params->drop = chm_shift_up_to(0x1p31, most);
    params->narrowing = chm_narrowing_to(to, ldexp(from.scale, (int)params->drop), node->clamp);
}

/* A lane reads nothing above its first pixel's top row. */
static const chm_trail *pool_trail(chm_job *job, const chm_instruction *instruction)
{
    const chm_pool_params *p = instruction->params;
    size_t chunk = chm_pool_lane_pixels(p), pixels = instruction->operands[0]->count / p->channels;
    size_t in_bytes = (size_t)p->channels * chm_type_size(instruction->operands[1]->format.type);
    size_t out_bytes = (size_t)p->channels * chm_type_size(instruction->operands[0]->format.type);
    chm_trail *trail = chm_alloc(job, instruction->work.lanes, sizeof *trail);
    for (size_t lane = 0; lane < instruction->work.lanes; lane++) {
        size_t line = lane * chunk / p->columns.outputs, end = (lane + 1) * chunk;
        uint32_t top = (uint32_t)(line % p->rows.outputs) * p->rows.stride;
        size_t row = line / p->rows.outputs * p->rows.length +
                     chm_min(chm_max(top, p->rows.before) - p->rows.before, p->rows.length);
        trail[lane] = (chm_trail){row * p->columns.length * in_bytes,
                                  (end < pixels ? end : pixels) * out_bytes};
    }
    return trail;
}

static void add_pool(chm_program *program, const chm_pool_params *params, chm_buffer *to,
                     chm_buffer *from)
{
    chm_buffer *operands[] = {to, from};
    chm_instruction *instruction =
        chm_add_instruction(program, CHM_OP_POOL, params, sizeof *params, operands, 2);
    instruction->trail = pool_trail(program->job, instruction);
}

void chm_lower_pool(chm_program *program, const chm_node *node)
{
    const chm_shape *shape = &node->inputs[0]->shape;
    chm_buffer *from = chm_buffer_of(program, node->inputs[0]);
    chm_buffer *to = chm_buffer_of(program, node->outputs[0]);
    chm_pool_params params = {.mode = CHM_POOL_MAX,
                              .batch = (uint32_t)shape->dims[0],
                              .channels = (uint32_t)shape->dims[3],
                              .rows = pool_axis(node, 0),
                              .columns = pool_axis(node, 1)};
    if (node->as.pool.average)
        set_average(&params, node, from->format, to->format);
    const chm_node *plain = chm_origin_of(node);
    bool global = covers_axis(plain, 0) && covers_axis(plain, 1);
    if (global && params.mode != CHM_POOL_ROUNDED_AVERAGE &&
        (params.drop > 0 || chm_span(&plain->inputs[0]->shape, 1, 4) > MOST_POOL_READS)) {
        chm_reduce reduce = {node->as.pool.average ? CHM_MEAN : CHM_LARGEST, 1, 3, false};
        add_reduce(program, to, from, node->clamp, shape, reduce);
        return;
    }
    bool converts = params.mode == CHM_POOL_MAX && !chm_same_format(from->format, to->format);
    chm_buffer *pooled = converts ? chm_temporary(program, from->format, to->count) : to;
    if (params.mode == CHM_POOL_MAX) {
        chm_range clamp = converts ? CHM_NO_CLAMP : node->clamp;
        params.narrowing.low = chm_encode(from->format, clamp.low);
        params.narrowing.high = chm_encode(from->format, clamp.high);
    }
    add_pool(program, &params, pooled, from);
    if (converts)
        chm_lower_scaling(program, to, pooled, 1, node->clamp);
}
