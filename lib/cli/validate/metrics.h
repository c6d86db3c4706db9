/* Measures of how far results are from a reference, and from the truth. */
#ifndef CHM_METRICS_H
#define CHM_METRICS_H

#include <stdint.h>

#include "lib/base/job.h"

/* Starts zeroed. */
typedef struct chm_deviation {
    double signal; /* sums of squares */
    double noise;
    double largest;
    uint64_t count;
} chm_deviation;

void chm_deviation_add(chm_deviation *deviation, double expected, double actual);
double chm_mean_squared_error(const chm_deviation *deviation);

/* In dB; infinite if there is no error at all. */
double chm_deviation_snr(const chm_deviation *deviation);

typedef struct chm_detection {
    double score;
    bool positive;
} chm_detection;

/* The rate at which misses equal false alarms as a threshold sweeps the scores, interpolated
 * between thresholds. NaN unless both kinds of trial occur. Sorts the trials. */
double chm_equal_error_rate(chm_detection *trials, size_t count);

#endif
