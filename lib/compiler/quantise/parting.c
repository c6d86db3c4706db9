#include "lib/compiler/quantise/parting.h"

#include "lib/compiler/passes/masks/fills.h"
#include "lib/compiler/passes/masks/nodes.h"
#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/reference/reference.h"

/* Stands for a tensor's values, which are too many to keep. Two sums with the same random signs
 * differ by about the length of the tensors' difference. */
typedef struct sketch {
    double signed_sum;
    double power;
    bool seen;
} sketch;

typedef struct survey {
    sketch *sketches; /* by tensor id */
    const chm_node *hidden_row;
} survey;

static sketch sketch_of(const double *values, size_t count)
{
    sketch s = {.seen = true};
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        s.signed_sum += state >> 63 ? values[i] : -values[i];
        s.power += values[i] * values[i];
    }
    return s;
}

/* Rows have `length` values, `stride` apart. */
static bool has_hidden_row(const double *values, size_t count, size_t length, size_t stride,
                           double scale)
{
    for (size_t row = 0; row * length < count; row++) {
        const double *first = values + row / stride * length * stride + row % stride;
        size_t hidden = 0;
        while (hidden < length && scale * first[hidden * stride] <= CHM_HOPELESS)
            hidden++;
        if (hidden == length)
            return true;
    }
    return false;
}

static bool reads_hidden_row(const chm_node *node, const chm_tensor *x, const double *values)
{
    const size_t count = chm_count(x);
    if (node->kind == CHM_SOFTMAX)
        return has_hidden_row(values, count, (size_t)chm_last_dim(x), 1, node->as.softmax.scale);
    const chm_reduce *reduce = &node->as.reduce;
    return node->kind == CHM_REDUCE && reduce->reduction == CHM_ARGMAX &&
           has_hidden_row(values, count, chm_span(&x->shape, reduce->first, reduce->end),
                          chm_span(&x->shape, reduce->end, x->shape.rank), 1);
}

static const chm_node *node_with_hidden_row(const chm_tensor *x, const double *values)
{
    if (x->producer && chm_finds_extreme(x->producer) &&
        has_hidden_row(values, chm_count(x), 1, 1, 1))
        return x->producer;
    for (size_t r = 0; r < x->reader_count; r++)
        if (reads_hidden_row(x->readers[r], x, values))
            return x->readers[r];
    return NULL;
}

/* The maximum of a hidden row is the mask, for which a calibrated range may have no room. */
static void saturate_extreme(const chm_tensor *tensor, double *values)
{
    const double most_headroom = 4;
    if (!tensor->statistics || !tensor->producer || !chm_finds_extreme(tensor->producer))
        return;
    for (size_t i = 0, count = chm_count(tensor); i < count; i++)
        if (values[i] < -most_headroom * chm_magnitude(tensor->range))
            values[i] = tensor->range.low;
}

static void survey_tensor(void *context, const chm_tensor *tensor, double *values)
{
    survey *s = context;
    saturate_extreme(tensor, values);
    s->sketches[tensor->id] = sketch_of(values, chm_count(tensor));
    if (!s->hidden_row)
        s->hidden_row = node_with_hidden_row(tensor, values);
}

static chm_reference *surveyed(chm_job *job, const chm_graph *graph, double *const *inputs,
                               survey *s)
{
    *s = (survey){chm_alloc(job, graph->tensor_count, sizeof(sketch)), NULL};
    chm_reference *reference = chm_reference_new(job, graph);
    chm_reference_run(reference, (const double *const *)inputs, survey_tensor, s);
    return reference;
}

/* A pass that gives a tensor another meaning also gives it another name or shape. */
static const chm_tensor *first_changed(const chm_graph *source, const chm_graph *optimised,
                                       const sketch *before, const sketch *after)
{
    for (const chm_node *node = source->first; node; node = node->next) {
        const chm_tensor *y = node->outputs[0], *twin = optimised->tensors[y->id];
        const double change = after[y->id].signed_sum - before[y->id].signed_sum;
        if (after[y->id].seen && y->name == twin->name && chm_same_shape(&y->shape, &twin->shape) &&
            change * change > 1e-4 * before[y->id].power)
            return y;
    }
    return NULL;
}

static double output_snr(const chm_port *port, const double *wanted, const double *got)
{
    chm_powers powers = {0};
    for (size_t i = 0, count = chm_count(port->tensor); i < count; i++)
        if (!chm_both_masked(port, wanted[i], got[i]))
            chm_add_value(&powers, wanted[i], isnan(got[i]) ? 0 : got[i]);
    return chm_decibels(powers.noise / fmax(fmax(powers.signal, powers.noise), 1e-20));
}

chm_parting chm_find_parting(chm_job *job, const chm_graph *source, const chm_graph *optimised,
                             double *const *inputs, bool in_hidden_rows)
{
    chm_job *work = chm_job_child(job);
    survey before, after;
    const chm_reference *wanted = surveyed(work, source, inputs, &before);
    if (in_hidden_rows && !before.hidden_row) {
        chm_job_free(work);
        return (chm_parting){.snr = INFINITY};
    }
    const chm_reference *got = surveyed(work, optimised, inputs, &after);
    chm_parting parting = {INFINITY, NULL, before.hidden_row};
    for (size_t k = 0; k < source->output_count; k++) {
        const double snr = output_snr(&optimised->outputs[k], chm_reference_output(wanted, k),
                                      chm_reference_output(got, k));
        if (k == 0 || snr < parting.snr) {
            parting.snr = snr;
            parting.tensor = source->outputs[k].tensor;
        }
    }
    const chm_tensor *first = first_changed(source, optimised, before.sketches, after.sketches);
    parting.tensor = first ? first : parting.tensor;
    chm_job_free(work);
    return parting;
}

const char *chm_hidden_row_advice(chm_job *job, const chm_node *node)
{
    return chm_text(job,
                    "the first tensor at fault is %s (%s), in rows that are masked whole, where "
                    "float's result depends on the masks' sizes; show one position in each row, "
                    "or use no result of such rows",
                    node->outputs[0]->name, chm_kind_name(node->kind));
}
