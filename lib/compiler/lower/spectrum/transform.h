/* Plans the transform of a spectrum node: only the taps that its window keeps, only the bins that
 * its filters read, and the largest scale at which no input can overflow. */
#ifndef CHM_SPECTRUM_TRANSFORM_H
#define CHM_SPECTRUM_TRANSFORM_H

#include "lib/compiler/program/program.h"
#include "ops/spectrum/mixed_spectrum.h"

typedef struct chm_spectrum_plan {
    chm_program *program;
    const chm_spectrum *spectrum;
    chm_spectrum_params p;
    double *window;  /* p.taps values */
    uint32_t *slots; /* of each bin from 0 to p.points */
    bool mixed;      /* the transform is that of MIXED_SPECTRUM */
    double unit;     /* stored value / real value, at the stage planned so far */
} chm_spectrum_plan;

/* Sets the operands for the window, twiddles and pairs, and the plan's taps, pairs, slots and unit.
 */
void chm_plan_transform(chm_spectrum_plan *plan, const chm_tensor *window, chm_buffer **operands);

#endif
