/* Noise that passes through activations such as ReLU moves their means, and with few bits that is
 * much of the results' error. The last layer's bias can take it back. */
#include "lib/compiler/quantise/shrink.h"

/* Each sample's mean error in one channel is one measurement. As far as their spread could explain
 * the mean of them all, it is left alone. */
static double drift_of(const chm_trials *trials, const float *got, size_t samples,
                       const chm_judged *judged, size_t channel, size_t channels)
{
    const size_t count = chm_count(judged->tensor), rows = count / channels;
    double mean = 0, square = 0;
    for (size_t trial = 0; trial < samples; trial++) {
        const size_t start = trial * trials->each + judged->start;
        double error = 0;
        for (size_t i = start + channel; i < start + count; i += channels)
            error += ((double)got[i] - trials->expected[i]) / (double)rows;
        mean += error / (double)samples;
        square += error * error / (double)samples;
    }
    const double luck = (square - mean * mean) / (double)(samples - 1);
    return mean * mean > luck ? mean - luck / mean : 0;
}

static void correct_layer(chm_graph *graph, const chm_trials *trials, const float *got,
                          size_t samples, const chm_judged *judged)
{
    const chm_node *layer = chm_producer_past_views(judged->tensor);
    if (!layer || !chm_traits_of(layer)->layer || isfinite(layer->clamp.low) ||
        isfinite(layer->clamp.high) || !layer->inputs[2] || layer->inputs[2]->reader_count != 1)
        return;
    chm_tensor *bias = layer->inputs[2];
    const size_t channels = (size_t)chm_last_dim(layer->outputs[0]), count = chm_count(bias);
    double *corrected = chm_duplicate(graph->job, bias->data, count, sizeof *corrected);
    for (size_t channel = 0; count == channels && channel < channels; channel++)
        corrected[channel] -= drift_of(trials, got, samples, judged, channel, channels);
    bias->data = corrected;
}

void chm_correct_drift(const chm_shrinker *s, size_t count)
{
    enum {
        FEWEST_SAMPLES = 4
    };
    chm_trials *trials = s->trials;
    if (count < FEWEST_SAMPLES || !chm_took_bits(s))
        return;
    chm_program *program = chm_trial_program(trials);
    float *got = chm_run_trials(trials, program, 0, count);
    chm_job_free(program->job);
    for (size_t k = 0; k < trials->judged_count; k++)
        correct_layer(s->graph, trials, got, count, &trials->judged[k]);
    chm_release(got);
    chm_forget_lowerings(trials);
}
