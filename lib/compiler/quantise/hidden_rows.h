/* Samples seldom have a row that is masked whole, and that is where a mask that selects may differ
 * from one that is added. So such samples are made. */
#ifndef CHM_HIDDEN_ROWS_H
#define CHM_HIDDEN_ROWS_H

#include "lib/compiler/quantise/trial.h"

/* Adds a warning or a note if the trials' graph parts from `source` on them. */
void chm_try_hidden_rows(const chm_trials *trials, const chm_graph *source, chm_compiled *result);

#endif
