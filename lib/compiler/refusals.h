/* Collects all that keeps a model from importing, so that one error can list it. */
#ifndef CHM_REFUSALS_H
#define CHM_REFUSALS_H

#include "lib/base/names.h"

/* Starts zeroed. */
typedef struct chm_refusals {
    struct chm_refusal **items;
    size_t count;
    chm_names by_reason;
} chm_refusals;

/* `kind` is "node" or "input". Those refused for the same reason share a line. */
void chm_refuse(chm_job *job, chm_refusals *refusals, const char *kind, const char *name,
                const char *reason);

/* Fails with the list, unless it is empty. */
void chm_report_refusals(chm_job *job, const chm_refusals *refusals);

#endif
