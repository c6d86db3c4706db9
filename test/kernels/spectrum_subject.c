#include "ops/spectrum/magnitude_spectrum.h"
#include "test/kernels/harness.h"

static const chm_spectrum_params speech = {.clips = 1,
                                           .samples = 63840,
                                           .frames = 400,
                                           .hop = 160,
                                           .start = -160,
                                           .taps = 320,
                                           .points = 512,
                                           .pairs = 256,
                                           .filters = 21,
                                           .terms = 740,
                                           .group = 16,
                                           .curve = CHM_CURVE_LOG};

static void draw_sizes(trial *t, chm_spectrum_params *p)
{
    p->points = (uint32_t)CHM_SPECTRUM_MIN_POINTS << draw_between(t, 0, 5);
    p->taps = CHM_SPECTRUM_TAP_MULTIPLE * (uint32_t)draw_between(t, 1, (int32_t)p->points / 8);
    p->clips = (uint32_t)draw_between(t, 1, 2);
    p->samples = (uint32_t)draw_between(t, 1, 900);
    p->frames = (uint32_t)draw_between(t, 1, 20);
    p->hop = (uint32_t)draw_between(t, 0, 40);
    p->start = draw_between(t, -60, 20);
    p->pairs = (uint32_t)draw_between(t, 1, (int32_t)p->points / 2);
    p->transformed = draw_one_in(t, 8);
    p->mirrored = draw_one_in(t, 2);
    p->filters = (uint32_t)draw_between(t, 1, 9);
    p->terms = (uint32_t)draw_between(t, 1, 60);
    p->group = draw_one_in(t, 2) ? CHM_SPECTRUM_MAX_GROUP : 1U << draw_between(t, 0, 3);
    p->curve = (uint32_t)draw_between(t, CHM_CURVE_POWER, CHM_CURVE_ROOT);
    p->bias[0] = (uint32_t)draw_between(t, 0, 1000);
    p->floor[draw_one_in(t, 2)] = (uint32_t)draw_between(t, 0, 1000);
}

/* Mostly sensible slots, and in some trials whatever was drawn. */
static void draw_filters(trial *t, const chm_spectrum_params *p, bool wild)
{
    chm_bin_pair *pairs = draw_operand(t, CHM_SPECTRUM_PAIRS, CHIMERA_INT32, 4 * (size_t)p->pairs);
    uint32_t *ends = draw_operand(t, CHM_SPECTRUM_ENDS, CHIMERA_INT32, p->filters);
    chm_filter_term *terms =
        draw_operand(t, CHM_SPECTRUM_TERMS, CHIMERA_INT32, 2 * (size_t)p->terms);
    if (wild)
        return;
    for (uint32_t i = 0; i < p->pairs; i++) {
        pairs[i].slot = i;
        pairs[i].mirror = p->points - i;
    }
    for (uint32_t i = 0; i < p->filters; i++)
        ends[i] = (i + 1) * p->terms / p->filters;
    int32_t faintness = draw_between(t, 0, 31);
    for (uint32_t i = 0; i < p->terms; i++) {
        terms[i].slot = (uint32_t)draw_between(t, 0, (int32_t)p->points);
        terms[i].weight >>= faintness;
    }
}

static void draw_mixed_sizes(trial *t, chm_spectrum_params *p, bool typical)
{
    static const uint16_t lengths[] = {9, 10, 15, 24, 25, 50, 64, 75, 120, 135, 200};
    p->points = typical ? 200 : lengths[draw_between(t, 0, sizeof lengths / sizeof *lengths - 1)];
    uint32_t most = chm_divide_up(2 * p->points, CHM_SPECTRUM_TAP_MULTIPLE);
    p->taps = CHM_SPECTRUM_TAP_MULTIPLE *
              (typical || draw_one_in(t, 2) ? most : (uint32_t)draw_between(t, 1, (int32_t)most));
    p->pairs = p->points / 2;
    p->transformed = 0;
}

static void draw_frames(trial *t, bool typical, bool mixed)
{
    chm_spectrum_params *p = draw_params(t, sizeof *p);
    *p = speech;
    if (!typical)
        draw_sizes(t, p);
    if (mixed)
        draw_mixed_sizes(t, p, typical);
    p->drop = 32;
    p->multiplier = draw_between(t, INT32_MIN, INT32_MAX);
    p->shift = 31;
    p->offset[0] = (uint32_t)draw_between(t, 0, 1000);
    size_t frames = (size_t)p->clips * p->frames;
    draw_operand(t, CHM_SPECTRUM_Y, CHIMERA_FX32, frames * p->filters);
    draw_operand(t, CHM_SPECTRUM_X, typical || draw_one_in(t, 2) ? CHIMERA_INT16 : CHIMERA_FX32,
                 (size_t)p->clips * p->samples);
    draw_operand(t, CHM_SPECTRUM_WINDOW, CHIMERA_INT32, 2 * (size_t)p->taps);
    draw_operand(t, CHM_SPECTRUM_TWIDDLES, CHIMERA_INT32,
                 2 * (size_t)(mixed ? p->points - 1 : chm_spectrum_twiddles(p)));
    draw_operand(t, CHM_SPECTRUM_CURVE, CHIMERA_INT32, 3 * (size_t)p->curve * CHM_CURVE_SEGMENTS);
    draw_filters(t, p, !typical && draw_one_in(t, 8));
    draw_work(t, (uint32_t)frames);
}

static void draw(trial *t, bool typical)
{
    draw_frames(t, typical, false);
}

static void draw_mixed(trial *t, bool typical)
{
    draw_frames(t, typical, true);
}

static void draw_magnitudes(trial *t, bool typical)
{
    draw_frames(t, typical, true);
    draw_operand(t, CHM_SPECTRUM_ROOTS, CHIMERA_INT32, sizeof(chm_bin_roots) / 4);
}

const subject magnitude_spectrum_subject = {"magnitude_spectrum", &chimera_op_magnitude_spectrum,
                                            draw_magnitudes};
const subject mixed_spectrum_subject = {"mixed_spectrum", &chimera_op_mixed_spectrum, draw_mixed};
const subject spectrum_subject = {"spectrum", &chimera_op_spectrum, draw};
