#include "lib/compiler/ir/signal.h"

#include "lib/base/numbers.h"
#include "lib/compiler/ir/make.h"

#include <inttypes.h>

const chm_quantisation *chm_unit_steps(chm_job *job, chimera_type type)
{
    return chm_quantisation_new(job, type, 1, 0);
}

static void add_result(chm_graph *graph, chm_node *node, chm_shape shape, bool wide)
{
    chm_tensor *y = chm_node_output(graph, node, shape);
    y->integer = wide;
    y->quantisation = wide ? NULL : chm_unit_steps(graph->job, CHIMERA_INT16);
}

static chm_tensor *log_table(chm_graph *graph)
{
    double *table = chm_folded_values(graph, CHM_SIGNAL_LOGS);
    for (int i = 0; i < CHM_SIGNAL_LOGS; i++) {
        const double t = ldexp(i, -CHM_SIGNAL_LOG_SEGMENT_BITS);
        table[i] = round(ldexp(log2(1 + t) - t, 16));
    }
    return chm_integer_constant(graph, CHM_SHAPE(CHM_SIGNAL_LOGS), table);
}

chm_node *chm_add_signal_stage(chm_graph *graph, chm_signal_params params,
                               chm_tensor *const *inputs)
{
    chm_need_size(graph->job, params.length, 1, "the length of its input");
    chm_need_size(graph->job, params.rows, 1, "the number of its frames");
    chm_signal_operand operands[CHM_SIGNAL_OPERANDS];
    chm_signal_operands(&params, operands);
    chm_tensor *all[] = {inputs[0], inputs[1],
                         params.stage == CHM_SIGNAL_LOG ? log_table(graph) : inputs[2]};
    for (size_t i = 0; i < 3; i++) {
        const chm_signal_operand *o = &operands[CHM_SIGNAL_X + i];
        const uint64_t wanted = (uint64_t)o->count * (o->shared ? 1 : params.rows);
        if (all[i] && chm_count(all[i]) != wanted)
            chm_fail(graph->job, "'%s' has %zu values, but must have %" PRIu64, all[i]->name,
                     chm_count(all[i]), wanted);
    }
    chm_node *node = chm_node_new(graph, CHM_SIGNAL, all, 3);
    node->as.signal =
        (chm_signal_call){&chimera_op_signal, chm_duplicate(graph->job, &params, 1, sizeof params)};
    for (size_t i = 0; i < CHM_SIGNAL_X && operands[i].size; i++)
        add_result(graph, node, CHM_SHAPE(params.rows, operands[i].count), operands[i].size == 4);
    return node;
}

/* The angles are worked out as TFLite Micro does, since some lie on a tie. */
static chm_tensor *twiddles(chm_graph *graph, const chm_signal_fft_params *p, bool wide)
{
    const size_t count = p->points + p->points / 2;
    const double one = wide ? INT32_MAX : INT16_MAX, points = p->points;
    double *values = chm_folded_values(graph, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const double k = (double)i;
        const double angle =
            i < p->points ? -2 * CHM_PI * k / points : -CHM_PI * ((k + 1 - points) / points + 0.5);
        values[2 * i] = floor(0.5 + one * cos(angle));
        values[2 * i + 1] = floor(0.5 + one * sin(p->inverse ? -angle : angle));
    }
    return chm_integer_constant(graph, CHM_SHAPE((int64_t)count, 2), values);
}

/* Each place's digits, in the radices of the passes, the other way round. */
static chm_tensor *first_order(chm_graph *graph, uint32_t points)
{
    double *order = chm_folded_values(graph, points);
    for (uint32_t place = 0; place < points; place++) {
        uint32_t digits = place, radix;
        for (uint32_t left = points; (radix = chm_signal_radix(left)) != 0; digits /= radix) {
            left /= radix;
            order[place] += digits % radix * left;
        }
    }
    return chm_integer_constant(graph, CHM_SHAPE(points), order);
}

chm_tensor *chm_integer_fourier(chm_graph *graph, chm_tensor *x, int64_t length, bool inverse,
                                bool wide)
{
    if (length < 0 || length > INT32_MAX || length % 2 ||
        !chm_suits_signal_fft((uint32_t)length / 2))
        chm_fail(graph->job,
                 "its length is %" PRId64 ", but must be even, from 4 to %d, with no prime factors "
                 "but 2, 3 and 5",
                 length, 2 * CHM_SIGNAL_FFT_MAX_POINTS);
    chm_need_axis(graph->job, x, 0);
    chm_need_size(graph->job, (int64_t)chm_count(x), 1, "the size of its input");
    const int64_t given = chm_last_dim(x);
    if (inverse ? given != length + 2 : given > length)
        chm_fail(graph->job, "its input has rows of %" PRId64 ", but they must have %s%" PRId64,
                 given, inverse ? "" : "at most ", length + (inverse ? 2 : 0));
    const chm_signal_fft_params params = {(uint32_t)(chm_count(x) / (size_t)given), (uint32_t)given,
                                          (uint32_t)length / 2, inverse};
    chm_tensor *inputs[] = {x, twiddles(graph, &params, wide), first_order(graph, params.points)};
    chm_node *node = chm_node_new(graph, CHM_SIGNAL, inputs, 3);
    node->as.signal = (chm_signal_call){wide ? &chimera_op_wide_signal_fft : &chimera_op_signal_fft,
                                        chm_duplicate(graph->job, &params, 1, sizeof params)};
    chm_shape shape = x->shape;
    shape.dims[shape.rank - 1] = chm_signal_fft_results(&params);
    add_result(graph, node, shape, wide);
    return node->outputs[0];
}
