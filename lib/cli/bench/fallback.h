#ifndef CHM_FALLBACK_H
#define CHM_FALLBACK_H

#include "lib/cli/graph/model.h"

/* The nodes that run on portable C although the back end has a kernel for their op, because their
 * weights are packed for another processor. */
uint32_t chm_count_fallbacks(const chm_model *model);

#endif
