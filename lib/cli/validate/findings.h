/* What `validate` finds, and the two forms in which it prints that. */
#ifndef CHM_FINDINGS_H
#define CHM_FINDINGS_H

#include "lib/cli/validate/layers.h"

enum {
    CHM_BY_REFERENCE,
    CHM_BY_GRAPH,
    CHM_SIDES
};

typedef struct chm_sample_finding {
    const char *file;
    size_t index;
    bool one_of_many;
    /* Set if an output decides a class. Each score is that of the class chosen. */
    size_t classes[CHM_SIDES];
    double scores[CHM_SIDES];
    long truth; /* -1 if unknown */
    double snr; /* over all outputs */
} chm_sample_finding;

typedef struct chm_findings {
    const chm_signature *signature;
    bool classifies;
    chm_sample_finding *samples;
    size_t count;
    size_t agreements;
    size_t with_truth;
    size_t right[CHM_SIDES];
    double equal_error_rate[CHM_SIDES]; /* NaN unless the graph is a detector, with truth */
    chm_deviation *outputs;
    chm_deviation all_outputs;
    const chm_layers *layers;
} chm_findings;

void chm_print_findings(chm_job *job, const chm_findings *findings);
void chm_print_findings_json(chm_job *job, const chm_findings *findings);

#endif
