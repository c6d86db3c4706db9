/* Building spectrum nodes and their filterbanks. */
#ifndef CHM_IR_SPECTRUM_H
#define CHM_IR_SPECTRUM_H

#include "lib/compiler/ir/ir.h"

/* Whether a spectrum node can do a transform of this length itself. */
bool chm_is_spectrum_length(int64_t length);

/* A bank starts zeroed. Terms go to its newest filter; those of weight 0 are left out. */
void chm_add_filter(chm_job *job, chm_filterbank *bank);
void chm_add_term(chm_job *job, chm_filterbank *bank, size_t bin, double weight);
size_t chm_term_count(const chm_filterbank *bank);

/* Gives the bank its own copy of the terms, multiplied by `factor`. */
void chm_scale_bank(chm_job *job, chm_filterbank *bank, double factor);

/* The greatest sum of one filter's weights. */
double chm_heaviest_filter(const chm_filterbank *bank);

/* Never folded. */
chm_tensor *chm_spectrum_of(chm_graph *graph, chm_tensor *x, chm_tensor *window,
                            const chm_spectrum *spectrum, int64_t frames);

/* What the filters weigh of a bin with this power. */
double chm_bin_level(const chm_spectrum *spectrum, double power);

/* Of any filter, in silence. */
double chm_least_energy(const chm_spectrum *spectrum);

/* The result for a filter's energy. */
double chm_spectrum_curve(const chm_spectrum *spectrum, double energy);

/* Bounds on a node's results for samples within +-magnitude. Infinite for the log of silence. */
chm_range chm_spectrum_range(const chm_node *node, double magnitude);

#endif
