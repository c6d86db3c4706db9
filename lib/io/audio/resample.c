#include "lib/io/audio/resample.h"

#include "lib/base/numbers.h"

#include <math.h>

/* Lengths are in periods of the lower rate. */
enum {
    HALF_LENGTH = 66,
    PHASES_PER_PERIOD = 512,
    PARTIAL_SUMS = 4,
};

static const double cutoff = 0.95;
static const double kaiser_beta = 10.2;

struct chm_resampler {
    chm_sample_source *source;
    void *context;
    uint64_t from, to; /* in lowest terms */
    size_t taps;
    size_t phases;
    double *filters; /* phases + 1 rows of taps, for delays from 0 to one input sample */
    double *history; /* the latest taps inputs, stored twice so that they never wrap round */
    uint64_t pushed; /* inputs, with the zeros after the end */
    uint64_t inputs;
    uint64_t outputs;
};

static double bessel_i0(double x)
{
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-12 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

static double impulse(double periods)
{
    double reach = periods / HALF_LENGTH;
    if (fabs(reach) >= 1)
        return 0;
    double angle = CHM_PI * cutoff * periods;
    return (angle == 0 ? 1 : sin(angle) / angle) * bessel_i0(kaiser_beta * sqrt(1 - reach * reach));
}

/* Each phase is scaled to pass a constant unchanged. */
static void design(double *filter, size_t taps, double delay, double ratio)
{
    double sum = 0;
    for (size_t i = 0; i < taps; i++) {
        filter[i] = impulse(((double)(i + 1) - (double)taps / 2 - delay) * ratio);
        sum += filter[i];
    }
    for (size_t i = 0; i < taps; i++)
        filter[i] /= sum;
}

chm_resampler *chm_resampler_new(chm_job *job, uint32_t from, uint32_t to,
                                 chm_sample_source *source, void *context)
{
    size_t divisor = chm_common_divisor(from, to);
    double ratio = fmin(1, (double)to / from);
    chm_resampler *self = chm_alloc(job, 1, sizeof *self);
    *self = (chm_resampler){
        .source = source, .context = context, .from = from / divisor, .to = to / divisor};
    self->taps = (size_t)ceil(2 * HALF_LENGTH / ratio / PARTIAL_SUMS) * PARTIAL_SUMS;
    /* The usual pairs of rates get every phase that they need; others interpolate. */
    self->phases = (size_t)fmin((double)self->to, ceil(PHASES_PER_PERIOD * ratio));
    self->filters = chm_alloc(job, (self->phases + 1) * self->taps, sizeof(double));
    self->history = chm_alloc(job, 2 * self->taps, sizeof(double));
    for (size_t phase = 0; phase <= self->phases; phase++)
        design(self->filters + phase * self->taps, self->taps, (double)phase / (double)self->phases,
               ratio);
    return self;
}

static void push(chm_resampler *self)
{
    double sample;
    if (self->source(self->context, &sample))
        self->inputs++;
    else
        sample = 0;
    size_t slot = self->pushed++ % self->taps;
    self->history[slot] = self->history[slot + self->taps] = sample;
}

static double apply(const chm_resampler *self, size_t phase)
{
    const double *filter = self->filters + phase * self->taps;
    const double *window = self->history + self->pushed % self->taps;
    double sums[PARTIAL_SUMS] = {0};
    for (size_t i = 0; i < self->taps; i += PARTIAL_SUMS)
        for (size_t part = 0; part < PARTIAL_SUMS; part++)
            sums[part] += filter[i + part] * window[i + part];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

bool chm_resampler_next(chm_resampler *resampler, double *sample)
{
    uint64_t to = resampler->to;
    uint64_t position = resampler->outputs * resampler->from; /* in 1/to of an input sample */
    while (resampler->pushed <= position / to + resampler->taps / 2)
        push(resampler);
    bool past_end = 2 * position + resampler->from > 2 * resampler->inputs * to;
    if (resampler->inputs == 0 || (past_end && resampler->outputs > 0))
        return false;

    uint64_t delay = position % to * resampler->phases;
    size_t phase = (size_t)(delay / to);
    *sample = apply(resampler, phase);
    if (delay % to != 0)
        *sample += (apply(resampler, phase + 1) - *sample) * (double)(delay % to) / (double)to;
    resampler->outputs++;
    return true;
}
