/* The choices for a convolution that change its speed and memory, but never its results. */
#ifndef CHM_CONV_TUNING_H
#define CHM_CONV_TUNING_H

#include "lib/compiler/lower/conv/filters.h"
#include "lib/compiler/program/program.h"

/* Kernels and gathering work along rows, so this describes the same work in long ones. */
void chm_lengthen_rows(chm_conv_params *p);

/* Sets the tiling and the lanes, and may describe the same work in a better shape. `wide` is the
 * size of an element of WIDE_CONV's patches, or 0 for the int8 ops. */
void chm_tune_conv(chm_program *program, chm_conv_params *p, chm_filters *filters, uint32_t wide);

/* The planner's hint for an instruction with these parameters. */
const chm_trail *chm_conv_trail(chm_job *job, const chm_instruction *instruction);

#endif
