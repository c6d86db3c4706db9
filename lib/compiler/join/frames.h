/* A front end that gives a frame in each run, before a model that takes several. */
#ifndef CHM_FRAMES_H
#define CHM_FRAMES_H

#include "lib/compiler/import.h"

typedef struct chm_framing {
    const chm_graph *front; /* with one input */
    size_t output;          /* of the front end */
    const chm_port *input;  /* of the model */
    int64_t frames;         /* that the model takes */
    bool model_has_state;   /* so it takes each frame once, and not a sliding window of them */
} chm_framing;

/* Gives `graph` an input that holds the frames of one run, and a copy of the front end for each.
 * Returns all the features that the model takes. With a chunk, earlier ones come from state. */
chm_tensor *chm_repeat_frontend(chm_graph *graph, const chm_framing *framing,
                                const chm_source_options *options);

#endif
