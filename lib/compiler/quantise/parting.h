/* Finds where an optimised graph parts from its source, on one sample. */
#ifndef CHM_PARTING_H
#define CHM_PARTING_H

#include "lib/compiler/ir/ir.h"

typedef struct chm_parting {
    double snr;               /* of the worst output */
    const chm_tensor *tensor; /* the source's first that differs, or else that output */
    /* The source's first softmax or maximum with a row that is all masked, or NULL. */
    const chm_node *hidden_row;
} chm_parting;

/* With `in_hidden_rows`, a sample that has none agrees without being compared. */
chm_parting chm_find_parting(chm_job *job, const chm_graph *source, const chm_graph *optimised,
                             double *const *inputs, bool in_hidden_rows);

/* What such a node's row does to a blob, and what to do about it. */
const char *chm_hidden_row_advice(chm_job *job, const chm_node *node);

#endif
