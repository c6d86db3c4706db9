/* From left to right, each segment is made as wide as it can be. A candidate interpolates the curve
 * at Chebyshev nodes, and is judged by the op's own integer arithmetic. */
#include "lib/compiler/lower/elementwise/fit.h"

#include "lib/base/numbers.h"

#include <stdlib.h>

enum {
    ROWS = CHM_MAX_DEGREE + 3,
    FEWEST_SEGMENTS = 8,
    /* Probes keep a wide segment from passing over a narrow feature. */
    EVEN_PROBES = 257,
    PROBES_PER_OCTAVE = 2,
    MOST_PROBES = EVEN_PROBES + 2 * 31 * PROBES_PER_OCTAVE + 1,
    /* A segment that errs by more tolerances than this has met a jump or a kink. */
    GROSS = 3,
    /* Values stop short of the largest word, so that a segment can reach them without wrapping. */
    LARGEST_VALUE = INT32_MAX - 1024
};

typedef struct segment {
    int32_t rows[ROWS];
} segment;

typedef struct probe {
    int64_t x;
    double y;
} probe;

typedef struct fitter {
    chm_curve curve;
    double input_scale;
    double word_scale;
    double largest; /* in words, as is the tolerance */
    double tolerance;
    double relative_tolerance;
    int64_t low;
    int64_t high;
    uint32_t degree;
    probe probes[MOST_PROBES];
    size_t probe_count;
    size_t next_probe; /* the first that is not left of the segment in hand */
    segment segments[CHM_MAX_SEGMENTS];
    uint32_t segment_count;
} fitter;

static double target(const fitter *f, int64_t x)
{
    double y = f->curve.value(f->curve.context, (double)x * f->input_scale) / f->word_scale;
    return isnan(y) ? 0 : y < -f->largest ? -f->largest : y > f->largest ? f->largest : y;
}

static int by_place(const void *a, const void *b)
{
    int64_t left = ((const probe *)a)->x, right = ((const probe *)b)->x;
    return (left > right) - (left < right);
}

static void add_probe(fitter *f, int64_t x)
{
    if (x >= f->low && x <= f->high)
        f->probes[f->probe_count++] = (probe){x, target(f, x)};
}

static void place_probes(fitter *f)
{
    for (int64_t i = 0; i < EVEN_PROBES; i++)
        add_probe(f, f->low + (f->high - f->low) * i / EVEN_PROBES);
    add_probe(f, 0);
    for (int octave = 0; octave < 31; octave++) {
        for (int64_t i = 0; i < PROBES_PER_OCTAVE; i++) {
            int64_t x = ((PROBES_PER_OCTAVE + i) << octave) / PROBES_PER_OCTAVE;
            add_probe(f, x);
            add_probe(f, -x);
        }
    }
    qsort(f->probes, f->probe_count, sizeof *f->probes, by_place);
}

/* The point at `share`, from 0 to 1, of a half circle over the interval. */
static int64_t on_arc(int64_t first, int64_t width, double share)
{
    return first + llround((double)width * (1 - cos(CHM_PI * share)) / 2);
}

/* Turns values at `t` into coefficients, lowest power first, by way of Newton's form. */
static void interpolate(const double *t, double *y, int count)
{
    for (int order = 1; order < count; order++)
        for (int i = count - 1; i >= order; i--)
            y[i] = (y[i] - y[i - 1]) / (t[i] - t[i - order]);
    for (int order = count - 2; order >= 0; order--)
        for (int i = order; i < count - 1; i++)
            y[i] -= t[order] * y[i + 1];
}

/* False if the segment's value could wrap. */
static bool shape_segment(const fitter *f, int64_t first, int64_t width, segment *p)
{
    int count = (int)(width < f->degree ? width : f->degree) + 1;
    int64_t gain = width ? UINT32_MAX / width : 0;
    double t[ROWS], c[ROWS], bound = 0;
    for (int i = 0; i < count; i++) {
        int64_t x = width > 8 * count ? on_arc(first, width, (i + 0.5) / count)
                                      : first + width * i / (count > 1 ? count - 1 : 1);
        t[i] = ldexp((double)((x - first) * gain), -31) - 1;
        c[i] = target(f, x);
    }
    interpolate(t, c, count);
    for (int i = 0; i < count; i++)
        bound += fabs(c[i]) + 2;
    if (!(bound <= INT32_MAX))
        return false;
    *p = (segment){{(int32_t)first, (int32_t)(uint32_t)gain}};
    for (int i = 0; i < count; i++)
        p->rows[2 + f->degree - (uint32_t)i] = (int32_t)llround(c[i]);
    return true;
}

static double error_at(const fitter *f, const segment *p, int64_t x, double y)
{
    /* Zeros must stay zeros: a later norm or quotient would blow up anything else. */
    if (x == 0 && y == 0 && f->relative_tolerance > 0)
        return chm_segment_value(p->rows, 1, f->degree, 0) ? GROSS : 0;
    return fabs(chm_segment_value(p->rows, 1, f->degree, (int32_t)x) - y) /
           (f->tolerance + f->relative_tolerance * fabs(y));
}

/* The error, in tolerances, of the segment over `first` to `first + width`. */
static double try_segment(const fitter *f, int64_t first, int64_t width, segment *p)
{
    if (!shape_segment(f, first, width, p))
        return GROSS - 1;
    double error = 0;
    /* The peaks of the error, and points between them that are not the nodes. */
    int64_t points = 3 * ((int64_t)f->degree + 1);
    for (int64_t i = width < points ? width : points; i >= 0 && error < GROSS; i--) {
        int64_t x = width <= points ? first + i : on_arc(first, width, (double)i / (double)points);
        error = fmax(error, error_at(f, p, x, target(f, x)));
    }
    for (size_t i = f->next_probe;
         i < f->probe_count && f->probes[i].x <= first + width && error < GROSS; i++)
        error = fmax(error, error_at(f, p, f->probes[i].x, f->probes[i].y));
    return error;
}

/* Returns the width, which is exact only where the segment ends at a jump or a kink. */
static int64_t widest_segment(const fitter *f, int64_t first, int64_t guess, segment *best)
{
    int64_t rest = f->high - first, good = 0, bad = rest + 1;
    double bad_error = GROSS;
    shape_segment(f, first, 0, best);
    while (bad - good > 1 && (bad - good > good / 16 || bad_error >= GROSS)) {
        int64_t width = bad <= rest ? good + (bad - good) / 2 : good ? 2 * good : guess;
        width = width < rest ? width : rest;
        segment candidate;
        double error = try_segment(f, first, width, &candidate);
        if (error <= 1) {
            good = width;
            *best = candidate;
        } else {
            bad = width;
            bad_error = error;
        }
    }
    return good;
}

static void add_constant(fitter *f, int64_t start, int64_t like)
{
    segment *p = &f->segments[f->segment_count++];
    shape_segment(f, like, 0, p);
    p->rows[0] = (int32_t)start;
}

static bool cover(fitter *f, uint32_t degree, uint32_t most_segments, bool clamped)
{
    f->degree = degree;
    f->segment_count = 0;
    f->next_probe = 0;
    if (clamped)
        add_constant(f, INT32_MIN, f->low);
    int64_t width = f->high - f->low;
    for (int64_t first = f->low; first <= f->high; first += width + 1) {
        if (f->segment_count + clamped >= most_segments)
            return false;
        while (f->next_probe < f->probe_count && f->probes[f->next_probe].x < first)
            f->next_probe++;
        width = widest_segment(f, first, width + 1, &f->segments[f->segment_count++]);
    }
    if (clamped)
        add_constant(f, f->high + 1, f->high);
    return true;
}

/* Spare entries repeat the last segment. */
static chm_polynomials packed(chm_job *job, const fitter *f)
{
    uint32_t segments = FEWEST_SEGMENTS;
    while (segments < f->segment_count)
        segments *= 2;
    int32_t *rows = chm_alloc(job, (size_t)segments * (f->degree + 3), sizeof *rows);
    for (uint32_t row = 0; row < f->degree + 3; row++)
        for (uint32_t i = 0; i < segments; i++)
            rows[row * segments + i] = f->segments[chm_min(i, f->segment_count - 1)].rows[row];
    return (chm_polynomials){segments, f->degree, rows, f->word_scale, 0};
}

static void set_aim(fitter *f, chm_format to)
{
    bool fixed = to.type == CHIMERA_FX32;
    /* Whole numbers get 7 bits for the errors of the arithmetic, which leaves them 24. */
    f->word_scale = to.type == CHIMERA_INT32 ? 0x1p-7 : chm_word_scale(to);
    f->largest = fmin(chm_format_reach(to) / f->word_scale, LARGEST_VALUE);
    f->tolerance = fixed ? 8 : to.scale / f->word_scale / 8;
    f->relative_tolerance = fixed ? 0x1p-20 : 0;
}

bool chm_fit(chm_job *job, chm_curve curve, chm_format to, chm_format from, double reach,
             chm_polynomials *result)
{
    fitter *f = chm_alloc(job, 1, sizeof *f);
    bool clamped = from.type == CHIMERA_INT32 && reach < INT32_MAX - 1;
    chm_range domain = clamped ? (chm_range){-reach, reach} : chm_type_range(from.type);
    f->curve = curve;
    f->input_scale = from.scale;
    f->low = (int64_t)domain.low;
    f->high = (int64_t)domain.high;
    set_aim(f, to);
    place_probes(f);
    uint32_t degree = chm_type_size(to.type) == 1 ? 3 : 5;
    bool fitted = cover(f, 1, FEWEST_SEGMENTS, clamped);
    const double aim = f->tolerance;
    double tolerance = aim;
    while (!fitted && f->tolerance <= ldexp(f->largest, -7)) {
        tolerance = f->tolerance;
        fitted = cover(f, degree, CHM_MAX_SEGMENTS, clamped);
        f->tolerance = fmax(8 * f->tolerance, ldexp(f->largest, -19));
    }
    if (fitted) {
        *result = packed(job, f);
        result->loose_error = tolerance > aim ? tolerance * f->word_scale : 0;
    }
    chm_release(f);
    return fitted;
}
