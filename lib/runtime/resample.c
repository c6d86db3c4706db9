/* Two stages meet at a middle rate, twice the lower one. A long, sharp filter halves or doubles the
 * rate. A short, smooth one, which can be read at any phase, joins the middle and the higher rate.
 * So the tables and the state are small, and the same for every pair of rates. */
#include "chimera/resample.h"

#include "lib/runtime/resample_filters.h"
#include "ops/core/bytes.h"
#include "ops/core/fixed.h"

/* Short loops of known length take half the instructions unrolled. */
#ifdef __GNUC__
#define CHM_RESAMPLE_UNROLL _Pragma("GCC unroll 64")
#else
#define CHM_RESAMPLE_UNROLL
#endif

enum {
    HIGHEST_RATE = 1000000,
    SHARP_TAPS = 2 * CHM_SHARP_REACH + 1,
    SMOOTH_TAPS = 2 * CHM_SMOOTH_REACH,
    HISTORY_ROOM = sizeof((chimera_resampler *)0)->history / sizeof(int32_t),
    /* Fraction bits. */
    MIDDLE_BITS = 12,  /* of a sample at the middle rate */
    BETWEEN_BITS = 12, /* of a place between two of the smooth filter's phases */
    WEIGHT_BITS = CHM_SMOOTH_BITS + BETWEEN_BITS,
    GAIN_BITS = 30,
    SCALED_BITS = 14 /* of a sample times the gain */
};

_Static_assert(sizeof((chimera_resampler *)0)->window == SMOOTH_TAPS * sizeof(int64_t) &&
                   HISTORY_ROOM > SHARP_TAPS && HISTORY_ROOM % 2 == 0 &&
                   HIGHEST_RATE <= UINT32_MAX >> BETWEEN_BITS,
               "the filters must fit the public struct, and the phase 32 bits");

/* ---- The sharp stage ---- */

/* Returns the centre of the latest SHARP_TAPS. Moving them by an even distance keeps `held`'s
 * parity, which tells an input's place from a zero's. */
static const int32_t *remember_middle(chimera_resampler *self, int32_t sample)
{
    if (self->held == HISTORY_ROOM) {
        self->held = SHARP_TAPS - 1;
        chm_memmove(self->history, self->history + HISTORY_ROOM - self->held,
                    self->held * sizeof(int32_t));
    }
    self->history[self->held++] = sample;
    return &self->history[self->held - 1 - CHM_SHARP_REACH];
}

/* The taps at odd distances from the centre, or those at even ones. */
CHM_OWN_FRAME static int64_t sharp_half(const int32_t *centre, bool odd)
{
    const int32_t *taps = chm_sharp_filter + odd, *before = centre - odd, *after = centre + odd;
    int64_t sum = (int64_t)(*before + (odd ? *after : 0)) * *taps;
    CHM_RESAMPLE_UNROLL
    for (int at = 2; at < CHM_SHARP_REACH; at += 2)
        sum += (int64_t)(before[-at] + after[at]) * taps[at];
    return sum;
}

/* ---- The smooth stage ---- */

static int32_t tap_between(int32_t first, int32_t second, int32_t between)
{
    return first * (1 << BETWEEN_BITS) + (second - first) * between;
}

/* For a point `phase / rate` past the last of the window's first half. */
CHM_OWN_FRAME static void smooth_weights(uint32_t phase, uint32_t rate,
                                         int32_t weights[SMOOTH_TAPS])
{
    const uint32_t row = phase * CHM_SMOOTH_PHASES / rate;
    const int32_t between = (int32_t)((phase * CHM_SMOOTH_PHASES % rate << BETWEEN_BITS) / rate);
    const int32_t(*before)[CHM_SMOOTH_REACH] = &chm_smooth_filter[row];
    const int32_t(*after)[CHM_SMOOTH_REACH] = &chm_smooth_filter[CHM_SMOOTH_PHASES - row];
    CHM_RESAMPLE_UNROLL
    for (int k = 0; k < CHM_SMOOTH_REACH; k++) {
        weights[CHM_SMOOTH_REACH - 1 - k] = tap_between(before[0][k], before[1][k], between);
        weights[CHM_SMOOTH_REACH + k] = tap_between(after[0][k], after[-1][k], between);
    }
}

CHM_OWN_FRAME static void add_to_window(int64_t *window, const int32_t *weights, int32_t sample)
{
    CHM_RESAMPLE_UNROLL
    for (int i = 0; i < SMOOTH_TAPS; i++)
        window[i] += (int64_t)sample * weights[i];
}

/* Returns the oldest. */
CHM_OWN_FRAME static int64_t slide_window(chimera_resampler *self, int64_t newest)
{
    const int64_t oldest = self->window[0];
    CHM_RESAMPLE_UNROLL
    for (uint32_t i = 1; i < SMOOTH_TAPS; i++)
        self->window[i - 1] = self->window[i];
    self->window[SMOOTH_TAPS - 1] = newest;
    return oldest;
}

/* ---- Both, in either order. `wait` counts the middle samples until the next output. ---- */

static int16_t rounded_pcm(int64_t sum, uint32_t bits)
{
    return (int16_t)chm_clamp64(chm_round_shift(sum, bits), INT16_MIN, INT16_MAX);
}

static int16_t take_sample(const int16_t **input, size_t *count)
{
    --*count;
    return *(*input)++;
}

/* The window holds the sums of the middle samples that an input adds to. An input completes at
 * most two of them, and so at most one output. */
static size_t lower_rate(chimera_resampler *self, const int16_t **input, size_t *count,
                         int16_t *output, size_t room)
{
    size_t made = 0;
    while (made < room && *count) {
        const int32_t scaled = (int32_t)chm_round_shift(
            (int64_t)take_sample(input, count) * self->gain, GAIN_BITS - SCALED_BITS);
        int32_t weights[SMOOTH_TAPS];
        smooth_weights(self->phase, self->from, weights);
        add_to_window(self->window, weights, scaled);
        for (self->phase += 2 * self->to; self->phase >= self->from; self->phase -= self->from) {
            const int32_t *centre = remember_middle(
                self, (int32_t)chm_round_shift(slide_window(self, 0),
                                               SCALED_BITS + WEIGHT_BITS - MIDDLE_BITS));
            if (--self->wait)
                continue;
            output[made++] = rounded_pcm(sharp_half(centre, false) + sharp_half(centre, true),
                                         MIDDLE_BITS + CHM_SHARP_BITS);
            self->wait = 2;
        }
    }
    return made;
}

/* The history has a zero after each input, and the window holds the middle samples around the next
 * output. */
static size_t raise_rate(chimera_resampler *self, const int16_t **input, size_t *count,
                         int16_t *output, size_t room)
{
    for (size_t made = 0; made < room; made++) {
        for (; self->wait; self->wait--) {
            const bool takes = self->held % 2 == 0;
            if (takes && *count == 0)
                return made;
            const int32_t *centre =
                remember_middle(self, takes ? take_sample(input, count) * (1 << MIDDLE_BITS) : 0);
            slide_window(self, chm_round_shift(sharp_half(centre, takes), CHM_SHARP_BITS - 1));
        }
        int32_t weights[SMOOTH_TAPS];
        smooth_weights(self->phase, self->to, weights);
        int64_t sum = 0;
        CHM_RESAMPLE_UNROLL
        for (uint32_t i = 0; i < SMOOTH_TAPS; i++)
            sum += (int64_t)(int32_t)self->window[i] * weights[i];
        output[made] = rounded_pcm(sum, MIDDLE_BITS + WEIGHT_BITS);
        for (self->phase += 2 * self->from; self->phase >= self->to; self->phase -= self->to)
            self->wait++;
    }
    return room;
}

/* a / b with GAIN_BITS, by long division, so that no 64-bit routine is linked. */
static uint32_t gain_of(uint32_t a, uint32_t b)
{
    uint32_t quotient = a / b;
    for (uint32_t bit = 0; bit < GAIN_BITS; bit++) {
        a = a % b * 2;
        quotient = 2 * quotient + a / b;
    }
    return quotient;
}

chimera_status chimera_resampler_init(chimera_resampler *resampler, uint32_t from, uint32_t to)
{
    if (!resampler)
        return CHIMERA_BAD_ARGUMENT;
    chm_memset(resampler, 0, sizeof *resampler);
    if (from == 0 || to == 0 || from > HIGHEST_RATE || to > HIGHEST_RATE)
        return CHIMERA_BAD_ARGUMENT;
    resampler->from = from;
    resampler->to = to;
    resampler->gain = from > to ? gain_of(2 * to, from) : 0;
    resampler->wait = CHM_SHARP_REACH + CHM_SMOOTH_REACH + (from < to);
    resampler->held = SHARP_TAPS - 1;
    return CHIMERA_OK;
}

size_t chimera_resample(chimera_resampler *resampler, const int16_t **input, size_t *count,
                        int16_t *output, size_t room)
{
    if (!resampler || !input || !count || resampler->from == 0 || (!*input && *count) ||
        (!output && room)) {
        if (count)
            *count = 0; /* so that a caller's loop ends */
        return 0;
    }
    if (resampler->from > resampler->to)
        return lower_rate(resampler, input, count, output, room);
    if (resampler->from < resampler->to)
        return raise_rate(resampler, input, count, output, room);
    size_t made = 0;
    while (made < room && *count)
        output[made++] = take_sample(input, count);
    return made;
}
