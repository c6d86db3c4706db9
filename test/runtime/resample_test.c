#include "chimera/resample.h"
#include "lib/base/numbers.h"
#include "lib/runtime/resample_filters.h"
#include "test/support/support.h"

enum {
    DELAY = 55,    /* in periods of the lower rate */
    PERIODS = 400, /* the length of a test's signal */
};

typedef struct rates {
    uint32_t from, to;
} rates;

static const rates pairs[] = {{8000, 16000},  {44100, 16000}, {48000, 16000}, {22050, 16000},
                              {11025, 16000}, {16000, 8000},  {8000, 44100},  {44100, 48000},
                              {16001, 16000}, {192000, 8000}, {999983, 15625}};
#define PAIRS (sizeof pairs / sizeof *pairs)

typedef struct sound {
    int16_t *samples;
    size_t count;
} sound;

static double lower(rates r)
{
    return fmin(r.from, r.to);
}

static sound silence(rates r)
{
    size_t count = (size_t)(PERIODS * r.from / lower(r));
    return (sound){chm_alloc(test_job(), count, sizeof(int16_t)), count};
}

static size_t at_most(size_t count, size_t most)
{
    size_t drawn = most == SIZE_MAX ? most : (size_t)*random_values(1, 0, (double)most + 1);
    return drawn < count ? drawn : count;
}

/* With inputs and room for outputs in random pieces of 0 to `most`, or whole for SIZE_MAX. */
static sound resampled(rates r, sound in, size_t most)
{
    chimera_resampler resampler;
    cr_assert_eq(chimera_resampler_init(&resampler, r.from, r.to), CHIMERA_OK);
    size_t capacity = (size_t)((double)in.count * r.to / r.from) + 1;
    sound out = {chm_alloc(test_job(), capacity, sizeof(int16_t)), 0};
    for (const int16_t *next = in.samples, *end = next + in.count;;) {
        size_t count = at_most((size_t)(end - next), most);
        size_t room = at_most(capacity - out.count, most);
        size_t made = chimera_resample(&resampler, &next, &count, out.samples + out.count, room);
        if (made > room || (made < room && count))
            cr_assert_fail("%zu of %zu made, with %zu left", made, room, count);
        out.count += made;
        if (next == end && made < room)
            return out;
    }
}

/* In dB below the tone: how far it comes out from the exact tone times `gain`. */
static double tone_error(rates r, double hertz, double gain)
{
    const double amplitude = 32000;
    sound in = silence(r);
    for (size_t i = 0; i < in.count; i++)
        in.samples[i] = (int16_t)lrint(amplitude * cos(2 * CHM_PI * hertz * (double)i / r.from));
    sound out = resampled(r, in, SIZE_MAX);
    size_t first = (size_t)(DELAY * r.to / lower(r));
    double squares = 0;
    for (size_t i = first; i < out.count; i++)
        squares +=
            pow(out.samples[i] - gain * amplitude * cos(2 * CHM_PI * hertz * (double)i / r.to), 2);
    double power = amplitude * amplitude / (hertz == 0 ? 1 : 2);
    return 10 * log10(power * (double)(out.count - first) / squares);
}

Test(resample, the_pass_band_is_exact_to_78_db)
{
    for (const rates *r = pairs; r < pairs + PAIRS; r++)
        for (int step = 0; step <= 45; step++)
            cr_expect_gt(tone_error(*r, lower(*r) * step / 100, 1), 78, "%u to %u Hz, step %d",
                         r->from, r->to, step);
}

Test(resample, what_would_alias_is_80_db_down)
{
    for (const rates *r = pairs; r < pairs + PAIRS; r++) {
        for (int step = 0; r->from > r->to && step < 40; step++) {
            double hertz = (r->to + (r->from - r->to) * pow((step + 0.5) / 40, 3)) / 2;
            /* At half the input's rate, a tone and its image coincide. */
            int limit = r->from - 2 * hertz <= 1 ? 74 : 80;
            cr_expect_gt(tone_error(*r, hertz, 0), limit, "%u to %u Hz, at %g", r->from, r->to,
                         hertz);
        }
    }
}

static sound noise(rates r)
{
    sound in = silence(r);
    const double *values = random_values(in.count, INT16_MIN, INT16_MAX);
    for (size_t i = 0; i < in.count; i++)
        in.samples[i] = (int16_t)values[i];
    return in;
}

Test(resample, bits_do_not_depend_on_the_pieces)
{
    static const size_t longest[] = {1, 7, 300};
    for (const rates *r = pairs; r < pairs + PAIRS; r++) {
        sound in = noise(*r), whole = resampled(*r, in, SIZE_MAX);
        cr_assert_geq((double)whole.count + 1, (PERIODS - DELAY) * r->to / lower(*r));
        for (size_t i = 0; i < sizeof longest / sizeof *longest; i++) {
            sound cut = resampled(*r, in, longest[i]);
            cr_assert_eq(cut.count, whole.count);
            cr_expect_arr_eq(cut.samples, whole.samples, whole.count * sizeof(int16_t));
        }
    }
}

Test(resample, equal_rates_copy)
{
    sound in = noise((rates){16000, 16000}), out = resampled((rates){16000, 16000}, in, 7);
    cr_assert_eq(out.count, in.count);
    cr_expect_arr_eq(out.samples, in.samples, in.count * sizeof(int16_t));
}

/* Full scale with the signs of the impulse response gives the largest sums that there can be. */
Test(resample, overshoot_saturates)
{
    for (const rates *r = pairs; r < pairs + PAIRS; r++) {
        sound in = silence(*r);
        const size_t peak = (size_t)(PERIODS * r->to / lower(*r) / 2);
        for (size_t i = 0; i < in.count; i++) {
            double t = fabs((double)i / r->from - (double)peak / r->to) * lower(*r);
            in.samples[i] = sin(0.95 * CHM_PI * t) < 0 ? INT16_MAX : INT16_MIN;
        }
        cr_expect_eq(resampled(*r, in, SIZE_MAX).samples[peak], INT16_MIN);
    }
}

Test(resample, rates_are_checked)
{
    chimera_resampler resampler;
    cr_expect_eq(chimera_resampler_init(NULL, 8000, 16000), CHIMERA_BAD_ARGUMENT);
    cr_expect_eq(chimera_resampler_init(&resampler, 0, 16000), CHIMERA_BAD_ARGUMENT);
    cr_expect_eq(chimera_resampler_init(&resampler, 8000, 0), CHIMERA_BAD_ARGUMENT);
    cr_expect_eq(chimera_resampler_init(&resampler, 1000001, 16000), CHIMERA_BAD_ARGUMENT);
    cr_expect_eq(chimera_resampler_init(&resampler, 8000, 1000001), CHIMERA_BAD_ARGUMENT);
    cr_expect_eq(chimera_resampler_init(&resampler, 1, 1000000), CHIMERA_OK);
}

Test(resample, misuse_drops_the_input)
{
    const int16_t samples[4] = {1, 2, 3, 4}, *next = samples, *none = NULL;
    int16_t out[4];
    chimera_resampler started, failed;
    cr_assert_eq(chimera_resampler_init(&started, 8000, 8000), CHIMERA_OK);
    cr_assert_eq(chimera_resampler_init(&failed, 8000, 0), CHIMERA_BAD_ARGUMENT);
    const struct {
        chimera_resampler *resampler;
        const int16_t **input;
        int16_t *output;
    } calls[] = {{&failed, &next, out},
                 {NULL, &next, out},
                 {&started, NULL, out},
                 {&started, &none, out},
                 {&started, &next, NULL}};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        size_t count = 4;
        cr_expect_eq(
            chimera_resample(calls[i].resampler, calls[i].input, &count, calls[i].output, 4), 0);
        cr_expect_eq(count, 0);
    }
    cr_expect_eq(chimera_resample(&started, &next, NULL, out, 4), 0);
}

static double bessel(double x)
{
    double sum = 1, term = 1;
    for (int k = 1; k < 40; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

static long tap(double t, double cutoff, double beta, double end, int bits)
{
    double sinc = t == 0 ? cutoff : sin(CHM_PI * cutoff * t) / (CHM_PI * t);
    return lrint(ldexp(sinc * bessel(beta * sqrt(1 - t * t / (end * end))) / bessel(beta), bits));
}

Test(resample, the_filters_are_as_described)
{
    for (int i = 0; i <= CHM_SHARP_REACH; i++)
        cr_expect_eq(chm_sharp_filter[i], tap(i, 0.475, 8.1, 104, CHM_SHARP_BITS));
    for (int row = 0; row <= CHM_SMOOTH_PHASES; row++)
        for (int k = 0; k < CHM_SMOOTH_REACH; k++)
            cr_expect_eq(chm_smooth_filter[row][k],
                         tap(k + row / 64.0, 1, 9.3, 6, CHM_SMOOTH_BITS));
}
