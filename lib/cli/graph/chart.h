/* The arena in use from the start of a run to its end, drawn in text. */
#ifndef CHM_CHART_H
#define CHM_CHART_H

#include "lib/cli/graph/plan.h"
#include "lib/compiler/firmware/footprint.h"

/* A node is as wide as its share of the estimated instructions, or without those, as any other. */
void chm_print_memory_chart(chm_job *job, const chm_header *blob, const chm_plan_view *plan,
                            const chm_footprint *footprint);

#endif
