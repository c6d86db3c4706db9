/* Absorbs functions of each element into a spectrum's floor, curve, scale and offset. */
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/passes/spectra/spectral.h"

#include <math.h>

/* Moves the scale and offset inside the maximum, so that a curve can follow. */
static bool make_room_for_curve(chm_job *job, chm_spectrum *s)
{
    if (s->curve != CHM_IDENTITY || !(s->scale > 0) || s->bias * s->scale + s->offset < 0)
        return false;
    chm_scale_bank(job, &s->bank, s->scale);
    s->bias = s->bias * s->scale + s->offset;
    s->floor = fmax(0, s->floor * s->scale + s->offset);
    s->scale = 1;
    s->offset = 0;
    return true;
}

/* The square or the log of a magnitude needs no root. */
static bool undo_root(chm_spectrum *s, chm_unary f)
{
    if (s->offset != 0 || !(s->scale > 0))
        return false;
    bool logarithm = f.function == CHM_LOG;
    s->curve = logarithm ? CHM_LOG : CHM_IDENTITY;
    s->offset = logarithm ? log(s->scale) : 0;
    s->scale = logarithm ? 0.5 : s->scale * s->scale;
    return logarithm || (f.function == CHM_POWER && f.alpha == 2);
}

static bool absorb(chm_job *job, chm_spectrum *s, chm_unary f)
{
    if (f.function == CHM_AFFINE) {
        s->scale *= f.alpha;
        s->offset = s->offset * f.alpha + f.beta;
        return s->scale != 0 && isfinite(s->scale) && isfinite(s->offset);
    }
    if (f.function == CHM_CLIP && f.beta == INFINITY && s->scale > 0) {
        double least = (f.alpha - s->offset) / s->scale;
        if (s->curve != CHM_IDENTITY)
            least = s->curve == CHM_LOG ? exp(least) : least * fabs(least);
        s->floor = fmax(s->floor, least);
        return isfinite(s->floor);
    }
    if (s->curve == CHM_POWER)
        return undo_root(s, f);
    if (!(f.function == CHM_LOG || (f.function == CHM_POWER && f.alpha == 0.5)) ||
        !make_room_for_curve(job, s))
        return false;
    s->curve = f.function;
    return true;
}

chm_spectral *chm_apply_to_spectrum(chm_job *job, const chm_spectral *in, chm_unary f)
{
    chm_spectral *s = chm_duplicate(job, in, 1, sizeof *in);
    if (s->squared)
        return absorb(job, &s->spectrum, f) ? s : NULL;
    if (f.function == CHM_AFFINE && f.beta == 0) {
        f.alpha *= f.alpha; /* kept as the scale of the squares */
        return absorb(job, &s->spectrum, f) ? s : NULL;
    }
    s->squared = true;
    return f.function == CHM_POWER && f.alpha == 2 ? s : NULL;
}

/* The weight of a filter that takes one bin's power; 0 for an empty one, and -1 for any other. */
static double weight_of_bin(const chm_filterbank *bank, size_t row)
{
    const size_t first = row ? bank->ends[row - 1] : 0, count = bank->ends[row] - first;
    if (count == 0)
        return 0;
    const chm_bin_weight *terms = bank->terms + first;
    const bool one_bin = count == 2 && terms[0].bin % 2 == 0 && terms[1].bin == terms[0].bin + 1 &&
                         terms[0].weight == terms[1].weight;
    return one_bin ? terms[0].weight : -1;
}

const chm_spectral *chm_before_filters(chm_job *job, const chm_spectral *in)
{
    const chm_spectrum *s = &in->spectrum;
    if (s->curve != CHM_POWER || s->magnitudes ||
        !chm_is_spectrum_length((int64_t)chm_count(in->transform->inputs[1])))
        return in;
    chm_range weights = {INFINITY, 0};
    for (size_t row = 0; row < s->bank.filters; row++) {
        const double weight = weight_of_bin(&s->bank, row);
        weights = chm_hull(weights, (chm_range){weight, weight});
    }
    /* One bias serves all bins, so they must weigh the same, to within a stored basis's rounding.
     */
    const bool biased = s->bias != 0 || s->floor != 0;
    if (weights.high == 0 || weights.low < (biased ? weights.high * (1 - 1e-5) : 0))
        return in;
    chm_spectral *out = chm_duplicate(job, in, 1, sizeof *in);
    out->spectrum = (chm_spectrum){.bank = s->bank,
                                   .curve = CHM_IDENTITY,
                                   .scale = s->scale,
                                   .offset = s->offset,
                                   .magnitudes = true,
                                   .bin_bias = s->bias / weights.high,
                                   .bin_floor = s->floor / weights.high};
    const size_t count = chm_term_count(&s->bank);
    chm_bin_weight *terms = chm_duplicate(job, s->bank.terms, count, sizeof *terms);
    for (size_t i = 0; i < count; i++)
        terms[i].weight = sqrt(terms[i].weight);
    out->spectrum.bank.terms = terms;
    return out;
}
