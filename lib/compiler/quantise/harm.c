/* What packed weights cost the results. Activations have 16 bits meanwhile, as the rounding of 8
 * would change with every probe and drown the smaller harms. */
#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/shrink.h"

/* By which a weight's noise falls with each more bit. */
static const double noise_per_bit = 4;

/* Of trials `first` to `end` - 1, against the `wanted` results. */
static double noise_against(chm_trials *trials, const float *wanted, size_t first, size_t end)
{
    chm_program *program = chm_trial_program(trials);
    float *got = chm_run_trials(trials, program, first, end);
    const chm_noise noise = chm_trial_noise(trials, wanted, got, first, end);
    chm_release(got);
    chm_job_free(program->job);
    return trials->graph->output_count == 1 ? chm_steadiest_noise(noise)
                                            : fmax(noise.outputs, noise.logits);
}

/* Returns the widths to go back to. */
static int *set_activations(const chm_shrinker *s, int bits)
{
    int *saved = chm_alloc(s->trials->job, s->widenable.count, sizeof *saved);
    for (size_t i = 0; i < s->widenable.count; i++) {
        saved[i] = s->widenable.nodes[i]->bits;
        s->widenable.nodes[i]->bits = bits;
    }
    return saved;
}

static void restore_activations(const chm_shrinker *s, int *saved)
{
    for (size_t i = 0; i < s->widenable.count; i++)
        s->widenable.nodes[i]->bits = saved[i];
    chm_release(saved);
}

double chm_snr_with_activations(const chm_shrinker *s, int bits)
{
    chm_trials *trials = s->trials;
    int *saved = set_activations(s, bits);
    const size_t first = chm_judges_on_held_out(trials) ? trials->choosing : 0;
    const double noise = noise_against(trials, trials->expected, first, trials->count);
    restore_activations(s, saved);
    return chm_decibels(noise);
}

bool chm_widening_is_wasted(const chm_shrinker *s)
{
    /* In dB. Past the second, what is left on unseen data is mostly the weights' doing. */
    const double least_gain = 3, enough = 24, asked = s->options->min_snr;
    if (!chm_took_bits(s))
        return false;
    const double narrow = chm_snr_with_activations(s, 8);
    if (asked == 0 && narrow >= enough)
        return true;
    const double wide = chm_snr_with_activations(s, 16);
    return wide < narrow + least_gain && !(asked != 0 && wide >= asked);
}

/* From the harm at `bits` and one more. A measure that says otherwise is mostly luck, so each bit
 * is held to at least halve it. */
static void extrapolate(chm_packable *layer, uint32_t bits)
{
    double *harm = layer->harm;
    harm[bits] = fmax(harm[bits], 2 * harm[bits + 1]);
    for (uint32_t b = bits + 2; b <= 8; b++)
        harm[b] = harm[b - 1] / noise_per_bit;
    for (uint32_t b = bits - 1; b >= 2; b--)
        harm[b] = harm[b + 1] * fmax(noise_per_bit, harm[bits] / harm[bits + 1]);
}

static void probe_layers(chm_shrinker *s, uint32_t bits)
{
    const double nanoseconds = 4e9, most_samples = 48;
    chm_trials *trials = s->trials;
    for (size_t i = 0; i < s->count; i++)
        chm_set_weight_bits(s, &s->layers[i], s->layers[i].most_bits);
    chm_program *program = chm_trial_program(trials);
    const double time = chm_program_time(program);
    const size_t samples = (size_t)fmax(1, fmin(fmin(most_samples, (double)trials->choosing),
                                                nanoseconds / (2 * (double)s->count * time + 1)));
    float *base = chm_run_trials(trials, program, 0, samples);
    chm_job_free(program->job);
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++) {
        const uint32_t low = chm_max(chm_min(bits, layer->most_bits - 2), 2);
        for (uint32_t b = low; b <= low + 1; b++) {
            chm_set_weight_bits(s, layer, chm_min(b, layer->most_bits));
            layer->harm[b] =
                1e-30 + (b < layer->most_bits ? noise_against(trials, base, 0, samples) : 0);
        }
        chm_set_weight_bits(s, layer, layer->most_bits);
        extrapolate(layer, low);
        chm_tell_progress(s->options, "measuring weights", (size_t)(layer - s->layers) + 1,
                          s->count);
    }
    chm_release(base);
}

void chm_measure_harm(chm_shrinker *s, uint32_t bits)
{
    if (s->trials) {
        int *saved = set_activations(s, 16);
        probe_layers(s, bits);
        restore_activations(s, saved);
        return;
    }
    /* With nothing to measure on, every layer is taken to matter as much. */
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++)
        for (uint32_t b = 2; b <= 8; b++)
            layer->harm[b] = pow(noise_per_bit, -(double)b);
}
