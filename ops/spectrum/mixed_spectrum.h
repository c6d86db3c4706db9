/* MIXED_SPECTRUM: SPECTRUM where `points` has factors of 2, 3 and 5, and `transformed` is 0.
 *
 * `taps` may be up to 2 * points rounded up to its multiple; those past 2 * points are ignored.
 * In step 2 the taps are one block of `points` coefficients. Each pass splits every block into
 * chm_mixed_radix parts, down to single slots. There are points - 1 twiddles: by pass, then block,
 * then part after the first. ops/spectrum/spectrum_kernels.h has the passes' arithmetic. */
#ifndef CHM_MIXED_SPECTRUM_H
#define CHM_MIXED_SPECTRUM_H

#include "ops/spectrum/spectrum.h"

/* For a block of `size` slots; 0 if it cannot be split. */
static inline uint32_t chm_mixed_radix(uint32_t size)
{
    return size % 4 == 0 ? 4 : size % 2 == 0 ? 2 : size % 3 == 0 ? 3 : size % 5 == 0 ? 5 : 0;
}

static inline bool chm_suits_mixed_spectrum(uint32_t points)
{
    if (points < CHM_SPECTRUM_MIN_POINTS || points > CHM_SPECTRUM_MAX_POINTS)
        return false;
    while (chm_mixed_radix(points))
        points /= chm_mixed_radix(points);
    return points == 1;
}

/* Format: a lane is `group` frames, and one step. Scratch holds their slots, or their taps. */
static inline uint32_t chm_mixed_scratch_bytes(const chm_spectrum_params *p)
{
    return chm_max(p->points + 1, p->taps / 2) * p->group * (uint32_t)sizeof(chm_complex);
}

CHIMERA_API extern const chimera_op chimera_op_mixed_spectrum;

#endif
