/* How far the results of trials are from what they should be. */
#ifndef CHM_NOISE_H
#define CHM_NOISE_H

#include "lib/compiler/quantise/trial.h"

/* In dB: under this, a blob is warned of. */
#define CHM_FAITHFUL_SNR 20.0

/* Sums of squares. */
typedef struct chm_powers {
    double signal;
    double noise;
} chm_powers;

/* Values that should not be finite do not count. */
void chm_add_value(chm_powers *powers, double wanted, double got);

/* Adds trials `first` to `end` - 1 to the powers of each judged tensor. */
void chm_add_trials(const chm_trials *trials, const float *wanted, const float *got, size_t first,
                    size_t end, chm_powers *powers);

/* Noise over signal, in the tensor of each sort where it is worst. */
typedef struct chm_noise {
    double outputs;
    double logits; /* 0 if there are none */
} chm_noise;

/* A few near ties decide the noise of probabilities, so choices are better compared by their
 * logits. */
static inline double chm_steadiest_noise(chm_noise noise)
{
    return noise.logits > 0 ? noise.logits : noise.outputs;
}

chm_noise chm_worst_noise(const chm_trials *trials, const chm_powers *powers);

/* Both of those at once. */
chm_noise chm_trial_noise(const chm_trials *trials, const float *wanted, const float *got,
                          size_t first, size_t end);

/* For a graph whose one output is a softmax: the first `count` trials in which a most probable
 * class is not the reference's, near ties apart. */
size_t chm_trial_mistakes(const chm_trials *trials, const float *got, size_t count);

static inline double chm_decibels(double noise)
{
    return -10 * log10(fmax(noise, 1e-20));
}

#endif
