/* Finds how many remedies, best value first, an aim takes. */
#ifndef CHM_SEARCH_H
#define CHM_SEARCH_H

#include "lib/compiler/quantise/remedies.h"

typedef struct chm_outcome {
    double snr;
    double time; /* 0 until measured */
} chm_outcome;

typedef struct chm_search {
    chm_job *job;
    const chm_compile_options *options;
    chm_trials *trials;
    size_t samples; /* on which candidates are compared */
    size_t judging; /* and on which the chosen one must reach the aim */
    chm_node_list layers;
    chm_remedies remedies;
    chm_outcome *outcomes; /* of the first so many remedies */
    chm_outcome *judged;   /* likewise */
    size_t tries;
    double leeway; /* in dB: how much of the aim is a margin that erratic outputs need not keep */
} chm_search;

/* Of the widths that the layers now have. `mistakes` may be NULL. */
chm_outcome chm_measure_widths(chm_search *s, size_t samples, size_t *mistakes);

/* Of the first `count` remedies, on the samples that candidates are compared on. */
chm_outcome chm_outcome_of(chm_search *s, size_t count);

/* The same on all that judge. Leaves the remedies applied. */
chm_outcome chm_judge_remedies(chm_search *s, size_t count);

/* As the probes would have it, if noises simply added. */
size_t chm_likely_remedies(const chm_search *s, double aim);

/* The fewest remedies that reach the aim or, if none do, come within 1 dB of the best. It strides
 * away from the likely number until the answer lies between two tries, and then bisects. */
size_t chm_fewest_remedies(chm_search *s, double aim);

/* The same, but makes up for the luck of the samples that candidates are compared on. */
size_t chm_approach_aim(chm_search *s, double aim);

/* Remedies that came before the decisive one may turn out needless. The dearest are tried first. */
chm_outcome chm_take_back_needless(chm_search *s, size_t count, double aim);

/* Approaches the aim, tidies up, and leaves the layers at the widths found. */
chm_outcome chm_reach_aim(chm_search *s, double aim);

/* Call before the first try, and when the remedies or samples change. */
void chm_forget_outcomes(chm_search *s);

#endif
