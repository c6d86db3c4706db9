#include "lib/compiler/passes/attention/head_trace.h"

#include "lib/compiler/passes/attention/sums.h"
#include "ops/core/fixed.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_TRACED_NODES = 48
};

/* Constants come from float32 tables. */
static const double tolerance = 1e-5;

typedef struct tracer {
    chm_job *job;
    chm_trace_goal goal;
    chm_sums sums;
    int64_t matrices;
    int64_t rows;
    int64_t size;
} tracer;

static const chm_addend *sum_at(const tracer *t, int64_t matrix, int64_t row, int64_t d)
{
    int64_t within = t->goal == CHM_TRACE_VALUES ? d * t->rows + row : row * t->size + d;
    return t->sums.of[matrix * t->rows * t->size + within];
}

static int64_t lowest_index(const chm_addend *sum)
{
    return sum[1].tensor && sum[1].index < sum[0].index ? sum[1].index : sum[0].index;
}

static int64_t row_start(const tracer *t, int64_t matrix, int64_t row)
{
    int64_t start = INT64_MAX;
    for (int64_t d = 0; d < t->size; d++) {
        int64_t index = lowest_index(sum_at(t, matrix, row, d));
        start = index < start ? index : start;
    }
    return start;
}

/* Reads places and span off the first row. Of two elements that mix the same pair, the first takes
 * the lower place. */
static bool find_places(const tracer *t, chm_head_trace *trace)
{
    bool *taken = chm_alloc(t->job, (size_t)t->size, sizeof *taken);
    trace->places = chm_alloc(t->job, (size_t)t->size, sizeof *trace->places);
    for (int64_t d = 0; d < t->size; d++) {
        const chm_addend *sum = sum_at(t, 0, 0, d);
        int64_t gap = sum[1].tensor ? abs(sum[0].index - sum[1].index) : 0;
        int64_t place = lowest_index(sum) - trace->starts[0];
        if (place + gap >= t->size)
            return false;
        place += taken[place] ? gap : 0;
        if (taken[place] || (place != d && t->goal != CHM_TRACE_SHUFFLED))
            return false;
        taken[place] = true;
        trace->places[d] = (int32_t)place;
        trace->span = gap ? gap : trace->span;
    }
    return !trace->span || t->size % (2 * trace->span) == 0;
}

/* The first matrix writes the row's cosines and sines, and the others must agree. */
static bool read_row(const tracer *t, const chm_head_trace *trace, int64_t matrix, int64_t row)
{
    int64_t start = trace->starts[matrix] + row * trace->stride;
    double *rope = trace->rope + 2 * row * t->size;
    for (int64_t d = 0; d < t->size; d++) {
        const chm_addend *sum = sum_at(t, matrix, row, d);
        int64_t place = trace->places[d];
        double weights[2] = {0, 0};
        for (int i = 0; i < 2 && sum[i].tensor; i++) {
            bool is_sine = sum[i].index != start + place;
            if (is_sine &&
                (!trace->span || sum[i].index != start + chm_partner(place, trace->span)))
                return false;
            weights[is_sine] += sum[i].weight;
        }
        if (matrix == 0) {
            rope[place] = weights[0];
            rope[t->size + place] = weights[1];
        } else if (rope[place] != weights[0] || rope[t->size + place] != weights[1]) {
            return false;
        }
    }
    return true;
}

/* Leaves rope that makes no pair longer, or none if every element has the same positive factor. */
static bool take_out_scale(const tracer *t, chm_head_trace *trace)
{
    double *rope = trace->rope;
    double scale = trace->span ? 0 : rope[0];
    for (int64_t row = 0; row < t->rows; row++) {
        const double *cosines = rope + 2 * row * t->size, *sines = cosines + t->size;
        for (int64_t d = 0; d < t->size; d++) {
            if (!trace->span) {
                if (cosines[d] != scale)
                    return false;
                continue;
            }
            int64_t other = chm_partner(d, trace->span);
            double square = cosines[d] * cosines[d] + sines[d] * sines[d];
            if (!(fabs(cosines[d] * sines[other] + sines[d] * cosines[other]) <=
                  tolerance * square))
                return false;
            scale = fmax(scale, sqrt(square));
        }
    }
    if (!(scale > 0 && isfinite(scale)))
        return false;
    for (int64_t i = 0; i < 2 * t->rows * t->size; i++)
        rope[i] /= scale;
    trace->scale = scale;
    trace->rope = trace->span ? rope : NULL;
    return t->goal != CHM_TRACE_VALUES || (!trace->span && scale == 1);
}

static bool fit_heads(const tracer *t, chm_head_trace *trace)
{
    trace->starts = chm_alloc(t->job, (size_t)t->matrices, sizeof *trace->starts);
    for (int64_t matrix = 0; matrix < t->matrices; matrix++)
        trace->starts[matrix] = row_start(t, matrix, 0);
    trace->stride = t->rows > 1 ? row_start(t, 0, 1) - trace->starts[0] : 0;
    if (trace->stride < 0 || !find_places(t, trace))
        return false;
    trace->rope = chm_alloc(t->job, (size_t)(2 * t->rows * t->size), sizeof *trace->rope);
    for (int64_t matrix = 0; matrix < t->matrices; matrix++)
        for (int64_t row = 0; row < t->rows; row++)
            if (!read_row(t, trace, matrix, row))
                return false;
    return take_out_scale(t, trace);
}

/* Of the tensors that the terms name, the one computed last; NULL if any is a constant. */
static chm_tensor *latest_tensor(chm_sums sums, const size_t *ranks, bool *alone)
{
    chm_tensor *latest = sums.of[0][0].tensor;
    *alone = true;
    for (size_t i = 0; latest && i < sums.count; i++) {
        for (int j = 0; j < 2; j++) {
            chm_tensor *tensor = sums.of[i][j].tensor;
            if (!tensor || tensor == latest)
                continue;
            if (tensor->data)
                return NULL;
            *alone = false;
            latest = ranks[tensor->id] > ranks[latest->id] ? tensor : latest;
        }
    }
    return latest && !latest->data ? latest : NULL;
}

/* Whether a node's result differs from what its arithmetic gives. */
static bool rounds(const chm_node *node)
{
    const chm_quantisation *quantisation = node->outputs[0]->quantisation;
    for (size_t i = 0; quantisation && i < chm_data_inputs(node); i++)
        if (!chm_moves_data(node) ||
            !chm_same_quantisation(node->inputs[i]->quantisation, quantisation))
            return true;
    return false;
}

chm_head_trace chm_trace_heads(chm_job *job, chm_tensor *operand, chm_trace_goal goal,
                               const size_t *ranks)
{
    const int64_t *dims = operand->shape.dims;
    bool values = goal == CHM_TRACE_VALUES;
    tracer t = {job, goal, chm_sums_of(job, operand), dims[0], dims[1 + values], dims[2 - values]};
    chm_head_trace best = {0};
    const chm_quantisation *quantisation = NULL;
    for (int depth = 0; depth < MAX_TRACED_NODES; depth++) {
        bool alone;
        chm_tensor *latest = latest_tensor(t.sums, ranks, &alone);
        chm_head_trace trace = {.source = latest, .quantisation = quantisation};
        if (latest && alone && fit_heads(&t, &trace))
            best = trace;
        if (!latest || !latest->producer)
            break;
        const chm_node *node = latest->producer;
        if (rounds(node)) {
            if (!values || !alone || quantisation || chm_type_size(latest->quantisation->type) != 1)
                break;
            quantisation = latest->quantisation;
        }
        /* Factors before and after a rounding do not cancel. */
        if (values && t.sums.of[0][0].weight != 1)
            break;
        if (!chm_expand_sums(job, t.sums, node))
            break;
    }
    chm_release(t.sums.of);
    return best;
}

chm_head_trace chm_untraced_heads(chm_job *job, chm_tensor *operand, int64_t rows, int64_t size)
{
    int64_t matrices = operand->shape.dims[0];
    chm_head_trace trace = {.source = operand, .stride = size, .scale = 1};
    trace.starts = chm_alloc(job, (size_t)matrices, sizeof *trace.starts);
    for (int64_t matrix = 0; matrix < matrices; matrix++)
        trace.starts[matrix] = matrix * rows * size;
    return trace;
}
