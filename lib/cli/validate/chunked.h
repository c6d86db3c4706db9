/* Between a chunked graph and its model, which takes whole windows. */
#ifndef CHM_CHUNKED_H
#define CHM_CHUNKED_H

#include "lib/cli/graph/model.h"

typedef struct chm_chunked_check chm_chunked_check;

/* `source` is the model's signature. NULL if the graph cannot have been compiled from it. */
chm_chunked_check *chm_chunked_check_new(chm_job *job, const chm_model *model,
                                         const chm_signature *source);

/* For a graph that reduces a window: takes each chunk in turn, and returns the model's inputs for
 * the window that it completes, or NULL if there is none yet. */
const double *const *chm_window_after(chm_chunked_check *check, const double *const *chunk,
                                      bool starts);

/* For one that keeps the time axis: runs it from a reset through one window, and puts its results
 * end to end. Pairs each output with the same steps of the model's, which are `expected`. */
typedef struct chm_output_pair {
    const double *expected;
    const double *actual;
    size_t count;
} chm_output_pair;

const chm_output_pair *chm_run_through_window(chm_chunked_check *check, const double *const *window,
                                              const double *const *expected);

#endif
