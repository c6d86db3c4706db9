/* An input whose channels come first is converted, and then copied into the order of the graph. In
 * the other order both can run in strips, since only a tensor that exists whole can be fetched a
 * little of each channel at a time. */
#ifndef CHM_INPUTS_FIRST_H
#define CHM_INPUTS_FIRST_H

#include "lib/compiler/program/program.h"

/* NULL if the program has no such input. */
chm_program *chm_copy_inputs_first(chm_job *job, const chm_program *program);

#endif
