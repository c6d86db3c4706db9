#include "lib/compiler/quantise/noise.h"

void chm_add_value(chm_powers *powers, double wanted, double got)
{
    if (isfinite(wanted)) {
        powers->signal += wanted * wanted;
        powers->noise += (wanted - got) * (wanted - got);
    }
}

static size_t largest_of(const float *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

/* A softmax ignores what a row has in common, and logits far below the top, such as masked ones. */
static void add_logits(chm_powers *powers, const float *wanted, const float *got, size_t count,
                       double scale)
{
    const double depth = 80;
    double top = wanted[largest_of(wanted, count)], wanted_mean = 0, got_mean = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        if ((top - wanted[i]) * scale < depth) {
            wanted_mean += wanted[i];
            got_mean += got[i];
            kept++;
        }
    }
    for (size_t i = 0; i < count; i++)
        if ((top - wanted[i]) * scale < depth)
            chm_add_value(powers, wanted[i] - wanted_mean / kept, got[i] - got_mean / kept);
}

void chm_add_trials(const chm_trials *trials, const float *wanted, const float *got, size_t first,
                    size_t end, chm_powers *powers)
{
    for (size_t k = 0; k < trials->judged_count; k++) {
        const chm_judged *j = &trials->judged[k];
        const size_t count = chm_count(j->tensor), row = (size_t)chm_last_dim(j->tensor);
        chm_powers sums = powers[k];
        for (size_t trial = first; trial < end; trial++) {
            const size_t start = trial * trials->each + j->start;
            if (j->softmax)
                for (size_t at = start; at < start + count; at += row)
                    add_logits(&sums, wanted + at, got + at, row, j->softmax->as.softmax.scale);
            else
                for (size_t at = start; at < start + count; at++)
                    if (!chm_both_masked(&trials->graph->outputs[k], wanted[at], got[at]))
                        chm_add_value(&sums, wanted[at], got[at]);
        }
        powers[k] = sums;
    }
}

chm_noise chm_worst_noise(const chm_trials *trials, const chm_powers *powers)
{
    chm_noise worst = {0};
    for (size_t k = 0; k < trials->judged_count; k++) {
        double *own = trials->judged[k].softmax ? &worst.logits : &worst.outputs;
        if (powers[k].signal > 0)
            *own = fmax(*own, powers[k].noise / powers[k].signal);
    }
    return worst;
}

chm_noise chm_trial_noise(const chm_trials *trials, const float *wanted, const float *got,
                          size_t first, size_t end)
{
    chm_powers *powers = chm_alloc(trials->job, trials->judged_count, sizeof *powers);
    chm_add_trials(trials, wanted, got, first, end, powers);
    chm_noise worst = chm_worst_noise(trials, powers);
    chm_release(powers);
    return worst;
}

size_t chm_trial_mistakes(const chm_trials *trials, const float *got, size_t count)
{
    const double near_tie = 0.1;
    const chm_tensor *logits = trials->judged[trials->judged_count - 1].tensor;
    size_t classes = (size_t)chm_last_dim(logits), mistakes = 0;
    for (size_t trial = 0; trial < count; trial++) {
        bool wrong = false;
        for (size_t row = 0; row + classes <= chm_count(trials->judged[0].tensor); row += classes) {
            const size_t at = trial * trials->each + row;
            const float *wanted = trials->expected + at;
            wrong |= wanted[largest_of(wanted, classes)] - wanted[largest_of(got + at, classes)] >
                     near_tie;
        }
        mistakes += wrong;
    }
    return mistakes;
}
