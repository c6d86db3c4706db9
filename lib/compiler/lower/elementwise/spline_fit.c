#include "lib/compiler/lower/elementwise/spline_fit.h"

/* The curve at every input, in the units of the op's y. */
typedef struct samples {
    const double *y; /* indexed from INT16_MIN */
    double tolerance;
    double largest; /* results stay this far inside int16, so that no error wraps them */
} samples;

/* The last input from `end` towards `other` at which the curve is still beyond the results' range;
 * or, if it is inside, still level. */
static int32_t end_of_level(const samples *s, int32_t end, int32_t other)
{
    int32_t x = end, toward = other > end ? 1 : -1;
    while (x != other && fabs(s->y[x]) > s->largest)
        x += toward;
    while (fabs(s->y[end]) <= s->largest && x != other &&
           fabs(s->y[x + toward] - s->y[end]) <= s->tolerance / 8)
        x += toward;
    return x;
}

static bool is_straight(const samples *s, int32_t from, int32_t to)
{
    enum {
        PROBES = 32
    };
    for (int32_t i = 1; i < PROBES; i++) {
        /* Closer together near `to`, where a bend would begin. */
        int32_t x = to + (from - to) * i * i / (PROBES * PROBES);
        double line = s->y[from] + (s->y[to] - s->y[from]) * (x - from) / (to - from);
        if (!(fabs(s->y[x] - line) <= s->tolerance / 8))
            return false;
    }
    return true;
}

/* How far from `end` towards `other` the curve is a straight line, which the op can follow. */
static int32_t end_of_line(const samples *s, int32_t end, int32_t other)
{
    int32_t x = end;
    for (int32_t stride = 1 << 14; stride; stride /= 2) {
        int32_t next = other > end ? x + stride : x - stride;
        if ((other > end ? next <= other : next >= other) && is_straight(s, end, next))
            x = next;
    }
    return x;
}

static bool fits_int16(double value)
{
    return fabs(value) < INT16_MAX;
}

static bool set_line(const samples *s, chm_spline_params *p, int side, int32_t from, int32_t to)
{
    double slope = from == to ? 0 : (s->y[to] - s->y[from]) / (to - from);
    if (!fits_int16(slope))
        return false;
    int32_t quanta = (int32_t)lround(slope * 32768);
    p->wholes[side] = (int16_t)(quanta >> 15);
    p->fractions[side] = (int16_t)(quanta & INT16_MAX);
    return true;
}

/* The polynomial through Chebyshev's points of `length` inputs from `start`, by Newton's
 * differences. */
static bool fit_segment(const samples *s, int32_t start, int32_t length, uint32_t bits,
                        int16_t *column)
{
    static const double places[CHM_SPLINE_TERMS] = {0.038, 0.309, 0.691, 0.962};
    int count =
        length < 2 * CHM_SPLINE_TERMS ? (int)chm_min((uint32_t)length, 2) : CHM_SPLINE_TERMS;
    double t[CHM_SPLINE_TERMS], c[CHM_SPLINE_TERMS] = {0};
    for (int i = 0; i < count; i++) {
        int32_t x = count == CHM_SPLINE_TERMS ? (int32_t)lround(places[i] * (length - 1))
                                              : i * (length - 1);
        t[i] = ldexp(x, -(int)bits);
        c[i] = s->y[start + x];
    }
    for (int order = 1; order < count; order++)
        for (int i = count - 1; i >= order; i--)
            c[i] = (c[i] - c[i - 1]) / (t[i] - t[i - order]);
    for (int order = count - 2; order >= 0; order--)
        for (int i = order; i < count - 1; i++)
            c[i] -= t[order] * c[i + 1];
    /* What rounding takes from one power goes to the next below it. */
    for (int i = CHM_SPLINE_TERMS - 1; i >= 0; i--) {
        if (!fits_int16(c[i]))
            return false;
        column[(size_t)(CHM_SPLINE_TERMS - 1 - i) * CHM_SPLINE_SEGMENTS] = (int16_t)lround(c[i]);
        if (i > 0)
            c[i - 1] += (c[i] - round(c[i])) / 2;
    }
    return true;
}

static bool fit_parts(const samples *s, chm_spline *spline)
{
    chm_spline_params *p = &spline->params;
    p->least = (int16_t)end_of_level(s, INT16_MIN, INT16_MAX);
    p->most = (int16_t)end_of_level(s, INT16_MAX, p->least);
    p->high = (int16_t)end_of_line(s, p->most, p->least);
    p->low = (int16_t)end_of_line(s, p->least, p->high);
    p->bits = chm_bit_length((uint32_t)(p->high - p->low) / CHM_SPLINE_SEGMENTS);
    bool fits = set_line(s, p, 0, p->least, p->low) && set_line(s, p, 1, p->high, p->most);
    for (int32_t i = 0, start = p->low; fits && start <= p->high; i++, start += 1 << p->bits)
        fits = fit_segment(s, start, chm_clamp(p->high - start + 1, 1, 1 << p->bits), p->bits,
                           spline->coefficients + i);
    return fits;
}

/* Where the result saturates, it need only be nearly at the limit. */
static bool follows_everywhere(const samples *s, const chm_spline *spline)
{
    const double nearly = 64;
    for (int32_t x = INT16_MIN; x <= INT16_MAX; x++) {
        double y = chm_spline_value(&spline->params, spline->coefficients, x);
        bool follows = fabs(s->y[x]) > s->largest
                           ? fabs(y - copysign(s->largest, s->y[x])) <= nearly
                           : fabs(y - s->y[x]) <= s->tolerance;
        if (!follows)
            return false;
    }
    return true;
}

bool chm_fit_spline(chm_job *job, chm_curve curve, chm_format to, chm_format from,
                    chm_spline *spline)
{
    const bool bytes = to.type == CHIMERA_INT8;
    double *y = chm_alloc(job, UINT16_MAX + 1, sizeof *y);
    for (int32_t x = INT16_MIN; x <= INT16_MAX; x++) {
        double value = curve.value(curve.context, chm_decode(from, x));
        value = (isnan(value) ? 0 : value) / to.scale + to.zero;
        y[x - INT16_MIN] = bytes ? 256 * value + 128 : value;
    }
    const double tolerance = bytes ? 0.2 * 256 - 1 : 3;
    const samples s = {y - INT16_MIN, tolerance, INT16_MAX - 1 - tolerance};
    *spline = (chm_spline){0};
    bool fitted = fit_parts(&s, spline) && follows_everywhere(&s, spline);
    chm_release(y);
    return fitted;
}
