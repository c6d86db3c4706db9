/* What calibration learns of a tensor, beyond its range. */
#ifndef CHM_STATISTICS_H
#define CHM_STATISTICS_H

#include "lib/compiler/ir/ir.h"

enum {
    /* Bins of magnitude, for positive values and then for negative ones. The ends take all beyond.
     */
    CHM_BINS_PER_OCTAVE = 8,
    CHM_OCTAVES = 40,
    CHM_BINS = CHM_BINS_PER_OCTAVE * CHM_OCTAVES
};

typedef struct chm_statistics {
    bool seen;
    chm_range range;
    chm_range range_when_choosing; /* without the samples that are held out */
    chm_range second_range;        /* each end without the sample that set it */

    /* For each channel of the last axis. There are none if the tensor is quantised or integer, or
     * has very many, or had a value that was not finite. */
    size_t channels;
    /* Without the samples that are held out. */
    double rows;
    double *mean;
    double *square;           /* the mean of squares */
    const double *importance; /* what noise in each channel costs, beside the others */
    double *histogram;        /* of importance, or NULL for a small tensor */

    bool clipped;
    chm_range int8_range; /* if so */
} chm_statistics;

/* Without `importance`, which has the tensor's channels, it keeps only ranges. */
chm_statistics *chm_statistics_new(chm_job *job, const chm_tensor *tensor,
                                   const double *importance);
void chm_add_to_statistics(chm_statistics *statistics, const double *values, size_t count,
                           bool held_out);

/* Turns sums into means. */
void chm_finish_statistics(chm_statistics *statistics);

/* The magnitude at which a bin starts. */
double chm_bin_edge(size_t bin);

/* By tensor id: each channel's importance, or NULL for a tensor that has no statistics by channel.
 */
double **chm_importances(chm_job *job, const chm_graph *graph);

/* Gives each tensor with a histogram the int8 range with the least error, where that of clipping
 * counts `cost` times as much as that of rounding. Returns whether there is any. */
bool chm_choose_clipping(chm_graph *graph, double cost);

#endif
