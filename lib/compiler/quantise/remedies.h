/* What widening each layer would gain and cost. */
#ifndef CHM_REMEDIES_H
#define CHM_REMEDIES_H

#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/trial.h"

/* Takes a layer from one rung of its ladder to a higher one. */
typedef struct chm_remedy {
    size_t layer;
    int from; /* bits */
    int to;
    double gain;  /* noise removed, over the signal */
    double time;  /* nanoseconds added */
    double worth; /* gain over time, but no more than that of the remedy before it */
} chm_remedy;

typedef struct chm_remedies {
    chm_remedy *items; /* best value first, and each layer's in order */
    size_t count;
    double softmax_gain; /* the outputs' noise for that of the logits, over all probes */
} chm_remedies;

/* `aim` is in dB. Leaves the layers at any width. */
chm_remedies chm_find_remedies(chm_job *job, chm_trials *trials, chm_node_list layers, double aim,
                               const chm_compile_options *options);

#endif
