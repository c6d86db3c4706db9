#include "lib/cli/validate/metrics.h"

#include <math.h>
#include <stdlib.h>

void chm_deviation_add(chm_deviation *deviation, double expected, double actual)
{
    double error = fabs(actual - expected);
    deviation->signal += expected * expected;
    deviation->noise += error * error;
    deviation->largest = error > deviation->largest ? error : deviation->largest;
    deviation->count++;
}

double chm_mean_squared_error(const chm_deviation *deviation)
{
    return deviation->noise / (double)deviation->count;
}

double chm_deviation_snr(const chm_deviation *deviation)
{
    return deviation->noise == 0 ? INFINITY : 10 * log10(deviation->signal / deviation->noise);
}

static int by_score(const void *a, const void *b)
{
    double first = ((const chm_detection *)a)->score, second = ((const chm_detection *)b)->score;
    return (first > second) - (first < second);
}

double chm_equal_error_rate(chm_detection *trials, size_t count)
{
    size_t positives = 0;
    for (size_t i = 0; i < count; i++)
        positives += trials[i].positive;
    if (positives == 0 || positives == count)
        return NAN;
    qsort(trials, count, sizeof *trials, by_score);
    double misses = 0, alarms = 1; /* with the threshold below every score */
    size_t missed = 0;
    for (size_t below = 1; below <= count; below++) {
        missed += trials[below - 1].positive;
        if (below < count && trials[below].score == trials[below - 1].score)
            continue;
        double next_misses = (double)missed / (double)positives;
        double next_alarms = 1 - (double)(below - missed) / (double)(count - positives);
        if (next_misses >= next_alarms) {
            double part = (alarms - misses) / (alarms - misses + next_misses - next_alarms);
            return misses + part * (next_misses - misses);
        }
        misses = next_misses;
        alarms = next_alarms;
    }
    return NAN;
}
