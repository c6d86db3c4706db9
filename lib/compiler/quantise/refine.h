/* Makes int8 more accurate at no cost in time, from what calibration sees. */
#ifndef CHM_REFINE_H
#define CHM_REFINE_H

#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/trial.h"

/* Before calibration: has it gather the inputs of each layer. */
void chm_prepare_refining(chm_graph *graph, chm_trials *trials);

/* Once the nodes have their widths: rounds weights against those inputs, and clips ranges. */
void chm_refine(chm_graph *graph, chm_trials *trials, const chm_compile_options *options);

#endif
