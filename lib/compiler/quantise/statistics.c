#include "lib/compiler/quantise/statistics.h"

#include <string.h>

enum {
    LEAST_FOR_HISTOGRAM = 256 /* elements */
};

chm_statistics *chm_statistics_new(chm_job *job, const chm_tensor *tensor, const double *importance)
{
    chm_statistics *s = chm_alloc(job, 1, sizeof *s);
    size_t channels = (size_t)chm_last_dim(tensor);
    if (!importance)
        return s;
    s->channels = channels;
    s->importance = importance;
    if (chm_count(tensor) >= LEAST_FOR_HISTOGRAM)
        s->histogram = chm_alloc(job, 2 * (size_t)CHM_BINS, sizeof *s->histogram);
    s->mean = chm_alloc(job, 2 * channels, sizeof *s->mean);
    s->square = s->mean + channels;
    return s;
}

static void add_row(size_t channels, const double *restrict x, double *restrict sum,
                    double *restrict squares)
{
    for (size_t c = 0; c < channels; c++) {
        sum[c] += x[c];
        squares[c] += x[c] * x[c];
    }
}

double chm_bin_edge(size_t bin)
{
    int octave = (int)(bin / CHM_BINS_PER_OCTAVE) - CHM_OCTAVES / 2;
    return ldexp(1 + (double)(bin % CHM_BINS_PER_OCTAVE) / CHM_BINS_PER_OCTAVE, octave);
}

/* A bin is a double's exponent and the top three bits of its fraction. */
static void add_to_histogram(chm_statistics *s, const double *x)
{
    const int64_t first = (int64_t)(1023 - CHM_OCTAVES / 2) * CHM_BINS_PER_OCTAVE;
    for (size_t c = 0; c < s->channels; c++) {
        uint64_t bits;
        memcpy(&bits, x + c, sizeof bits);
        int64_t bin = (int64_t)(bits << 1 >> 50) - first;
        bin = bin < 0 ? 0 : bin < CHM_BINS ? bin : CHM_BINS - 1;
        s->histogram[(bits >> 63) * CHM_BINS + (size_t)bin] += s->importance[c];
    }
}

void chm_add_to_statistics(chm_statistics *s, const double *values, size_t count, bool held_out)
{
    chm_range range = chm_range_of(values, count);
    if (s->seen)
        s->second_range = chm_hull(s->second_range, (chm_range){fmax(range.low, s->range.low),
                                                                fmin(range.high, s->range.high)});
    else
        s->second_range = (chm_range){INFINITY, -INFINITY};
    s->range = s->seen ? chm_hull(s->range, range) : range;
    if (!held_out)
        s->range_when_choosing = s->seen ? chm_hull(s->range_when_choosing, range) : range;
    s->seen = true;
    for (size_t at = 0; !held_out && s->channels && at < count; at += s->channels) {
        add_row(s->channels, values + at, s->mean, s->square);
        s->rows++;
        if (s->histogram)
            add_to_histogram(s, values + at);
    }
}

void chm_finish_statistics(chm_statistics *s)
{
    bool finite = s->rows > 0;
    for (size_t c = 0; finite && c < s->channels; c++) {
        s->mean[c] /= s->rows;
        s->square[c] /= s->rows;
        finite = isfinite(s->square[c]);
    }
    if (!finite)
        s->channels = 0;
}
