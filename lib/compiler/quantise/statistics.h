/* What calibration learns of a tensor, beyond its range. */
#ifndef CHM_STATISTICS_H
#define CHM_STATISTICS_H

#include "lib/compiler/ir/ir.h"

typedef struct chm_statistics {
    bool seen;
    chm_range range;
    chm_range range_when_choosing; /* without the samples that are held out */

    /* For each channel of the last axis. There are none if the tensor is quantised or integer, or
     * has very many, or had a value that was not finite. */
    size_t channels;
    double *low;
    double *high;
    /* Without the samples that are held out. */
    double rows;
    double *mean;
    double *square; /* the mean of squares */
} chm_statistics;

chm_statistics *chm_statistics_new(chm_job *job, const chm_tensor *tensor, bool by_channel);
void chm_add_to_statistics(chm_statistics *statistics, const double *values, size_t count,
                           bool held_out);

/* Turns sums into means. */
void chm_finish_statistics(chm_statistics *statistics);

#endif
