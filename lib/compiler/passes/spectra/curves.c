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
