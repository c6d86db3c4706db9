/* Recognises filters that are a window times sines and cosines of a Fourier transform's bins. */
#include "lib/compiler/passes/spectra/basis.h"

#include "lib/base/numbers.h"

#include <math.h>

/* Of a filter's size. Bases that were computed in single precision are within this. */
static const double tolerance = 3e-4;

static double energy_of(const double *filter, size_t taps)
{
    double energy = 0;
    for (size_t n = 0; n < taps; n++)
        energy += filter[n] * filter[n];
    return energy;
}

/* The squares of a sine and a cosine add up to a constant, so what is left is the window. */
static bool find_window(const chm_filter_set *set, double *window)
{
    double peak = 0;
    for (size_t f = 0; f < set->count; f++)
        for (size_t n = 0; n < set->taps; n++)
            window[n] += set->filters[f][n] * set->filters[f][n];
    for (size_t n = 0; n < set->taps; n++)
        peak = fmax(peak, window[n]);
    for (size_t n = 0; n < set->taps; n++)
        window[n] = sqrt(window[n] / peak);
    return peak > 0 && isfinite(peak);
}

/* In turns for each tap. The second difference of a sinusoid is -4 sin^2(pi f) times itself. */
static double frequency_of(const double *filter, const double *window, size_t taps)
{
    double bends = 0, sizes = 0;
    for (size_t n = 1; n + 1 < taps; n++) {
        if (fmin(fmin(window[n - 1], window[n + 1]), window[n]) < 0.1)
            continue;
        double here = filter[n] / window[n];
        double bend = filter[n - 1] / window[n - 1] - 2 * here + filter[n + 1] / window[n + 1];
        bends += bend * bend;
        sizes += here * here;
    }
    return sizes > 0 ? asin(fmin(pow(bends / sizes, 0.25) / 2, 1)) / CHM_PI : 0;
}

/* a * cos + b * sin */
typedef struct wave {
    double a;
    double b;
} wave;

/* By least squares; false if the filter is no such wave under the window. */
static bool fit_wave(const double *filter, const double *window, size_t taps, size_t bin,
                     size_t length, wave *w)
{
    double cc = 0, cs = 0, ss = 0, fc = 0, fs = 0;
    for (size_t n = 0; n < taps; n++) {
        double angle = 2 * CHM_PI * (double)(bin * n % length) / (double)length;
        double c = window[n] * cos(angle), s = window[n] * sin(angle);
        cc += c * c;
        cs += c * s;
        ss += s * s;
        fc += filter[n] * c;
        fs += filter[n] * s;
    }
    double determinant = cc * ss - cs * cs, energy = energy_of(filter, taps);
    *w = 2 * bin % length == 0
             ? (wave){fc / cc, 0}
             : (wave){(fc * ss - fs * cs) / determinant, (fs * cc - fc * cs) / determinant};
    return energy - w->a * fc - w->b * fs <= tolerance * tolerance * energy;
}

/* The first filter of each bin counts as its real part, since power does not depend on phase. Any
 * other must be as large, and in phase with that or a quarter turn away. */
static bool assign_part(wave *first, wave w, size_t bin, chm_filter_role *role)
{
    *first = first->a != 0 || first->b != 0 ? *first : w;
    double power = first->a * first->a + first->b * first->b;
    double along = fabs(w.a * first->a + w.b * first->b) / power;
    double across = fabs(w.a * first->b - w.b * first->a) / power;
    *role = (chm_filter_role){bin, across > along, power};
    return hypot(fmax(along, across) - 1, fmin(along, across)) <= tolerance;
}

static bool fits_length(chm_job *job, const chm_filter_set *set, chm_basis *basis)
{
    double loudest = 0;
    for (size_t f = 0; f < set->count; f++)
        loudest = fmax(loudest, energy_of(set->filters[f], set->taps));
    wave *firsts = chm_alloc(job, basis->length / 2 + 1, sizeof *firsts);
    for (size_t f = 0; f < set->count; f++) {
        const double *filter = set->filters[f];
        basis->roles[f] = (chm_filter_role){0};
        if (energy_of(filter, set->taps) <= tolerance * tolerance * loudest)
            continue;
        double turns = frequency_of(filter, basis->window, set->taps);
        size_t bin =
            (size_t)fmin(round(turns * (double)basis->length), floor((double)basis->length / 2));
        wave w;
        if (!fit_wave(filter, basis->window, set->taps, bin, basis->length, &w) ||
            !assign_part(&firsts[bin], w, bin, &basis->roles[f]))
            return false;
    }
    return true;
}

bool chm_find_basis(chm_job *job, const chm_filter_set *set, chm_basis *basis)
{
    size_t rounded = 1;
    while (rounded < set->taps)
        rounded *= 2;
    /* A frame may be padded, most often to a power of two. */
    const size_t lengths[] = {set->taps, rounded, 2 * rounded, set->count - 2};
    basis->window = chm_alloc(job, 2 * rounded + set->count, sizeof *basis->window);
    basis->roles = chm_alloc(job, set->count, sizeof *basis->roles);
    if (!find_window(set, basis->window))
        return false;
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        basis->length = lengths[i];
        if (basis->length >= set->taps && fits_length(job, set, basis))
            return true;
    }
    return false;
}
