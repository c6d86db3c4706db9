#include "lib/compiler/quantise/hidden_rows.h"

#include "lib/compiler/passes/masks/nodes.h"
#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/parting.h"
#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/samples.h"

enum {
    MOST_VIEWS = 4 /* between an input and its comparison */
};

/* The padding token that whole numbers are compared with, or 0 for lengths; NaN if neither. */
static double compared_value(const chm_tensor *x, int depth)
{
    double value = NAN;
    for (size_t r = 0; r < x->reader_count && isnan(value); r++) {
        const chm_node *reader = x->readers[r];
        if (chm_is_binary(reader, CHM_EQUAL) || chm_is_binary(reader, CHM_LESS)) {
            const chm_tensor *other = reader->inputs[reader->inputs[0] == x];
            value = chm_is_scalar(other) ? other->data[0] : 0;
        } else if (depth > 0 && (reader->kind == CHM_VIEW || chm_is_unary(reader, CHM_IDENTITY))) {
            value = compared_value(reader->outputs[0], depth - 1);
        }
    }
    return value;
}

/* What hides a position of an input; NaN if nothing does. A sample's first position is shown, or
 * else that sample has been judged already. */
static double hiding_value(const chm_trials *trials, const chm_graph *source, size_t input)
{
    const chm_tensor *x = trials->graph->inputs[input].tensor;
    if (!x->is_mask)
        return x->integer ? compared_value(source->inputs[input].tensor, MOST_VIEWS) : NAN;
    if (x->mask_depth == 0)
        return 1 - trials->inputs[0][input][0];
    double lowest = 0;
    for (size_t trial = 0; trial < trials->count; trial++)
        for (size_t i = 0, count = chm_count(x); i < count; i++)
            lowest = fmin(lowest, trials->inputs[trial][input][i]);
    return lowest < 0 ? lowest : -1e9;
}

/* The first sample, with each mask's rows reversed, so that they end shown, and all but their last
 * `shown` hidden. False if no input can hide. */
static bool hide_starts(const chm_trials *trials, const chm_graph *source, size_t shown,
                        double **inputs)
{
    bool any = false;
    for (size_t k = 0; k < source->input_count; k++) {
        const chm_tensor *x = source->inputs[k].tensor;
        const double hiding = hiding_value(trials, source, k);
        const size_t length = chm_sequence_length(x);
        for (size_t i = 0, count = chm_count(x); i < count; i++) {
            const size_t place = i % length, mirrored = i - place + (length - 1 - place);
            inputs[k][i] = isnan(hiding)            ? trials->inputs[0][k][i]
                           : place + shown < length ? hiding
                                                    : trials->inputs[0][k][mirrored];
        }
        any |= !isnan(hiding);
    }
    return any;
}

static bool ranks_scores(const chm_graph *graph)
{
    for (const chm_node *node = graph->first; node; node = node->next)
        if (node->kind == CHM_SOFTMAX || node->kind == CHM_ATTENTION ||
            (chm_finds_extreme(node) && node->bits == 32))
            return true;
    return false;
}

void chm_try_hidden_rows(const chm_trials *trials, const chm_graph *source, chm_compiled *result)
{
    if (!ranks_scores(trials->graph))
        return;
    chm_job *job = trials->graph->job;
    /* Passes move a model's own roundings, which is noise; in float they are all but exact. */
    const double agreeing = chm_has_quantised_activations(source) ? CHM_FAITHFUL_SNR : 40;
    double **inputs = chm_input_arrays(trials->job, source);
    for (size_t shown = 2; shown-- > 0 && hide_starts(trials, source, shown, inputs);) {
        const chm_parting found =
            chm_find_parting(trials->job, source, trials->graph, inputs, true);
        if (found.snr >= agreeing)
            continue;
        /* The maximum of an empty sample is the mask itself, which is of no use in float either. */
        const bool idle = shown == 0 && found.hidden_row->kind != CHM_SOFTMAX;
        chm_append_text(
            job, idle ? &result->notes : &result->warnings,
            chm_text(job, "with %s of a sample masked, the blob parts from the float model; %s",
                     shown ? "the start" : "all", chm_hidden_row_advice(job, found.hidden_row)));
        return;
    }
}
