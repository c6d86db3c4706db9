/* The estimate with its fitted constants laid open, for the fit and for tests. */
#ifndef CHM_COST_ESTIMATE_H
#define CHM_COST_ESTIMATE_H

#include "lib/cost/timing.h"

/* What chimera_estimate uses. */
extern const chm_calibration chm_fitted;

chimera_status chm_estimate(const void *blob, size_t blob_size, void *workspace,
                            size_t workspace_size, const chimera_hardware *hardware,
                            const chimera_cost_options *options, const chm_calibration *calibration,
                            chimera_cost *cost);

#endif
