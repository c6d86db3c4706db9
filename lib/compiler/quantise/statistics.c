#include "lib/compiler/quantise/statistics.h"

enum {
    MOST_CHANNELS = 16384
};

chm_statistics *chm_statistics_new(chm_job *job, const chm_tensor *tensor, bool by_channel)
{
    chm_statistics *s = chm_alloc(job, 1, sizeof *s);
    size_t channels = (size_t)chm_last_dim(tensor);
    if (!by_channel || !chm_is_unrounded(tensor) || channels > MOST_CHANNELS)
        return s;
    s->channels = channels;
    s->low = chm_alloc(job, 4 * channels, sizeof *s->low);
    s->high = s->low + channels;
    s->mean = s->high + channels;
    s->square = s->mean + channels;
    for (size_t c = 0; c < channels; c++) {
        s->low[c] = INFINITY;
        s->high[c] = -INFINITY;
    }
    return s;
}

static void add_row(size_t channels, const double *restrict x, double *restrict low,
                    double *restrict high, double *restrict sum, double *restrict squares,
                    double weight)
{
    for (size_t c = 0; c < channels; c++) {
        low[c] = x[c] < low[c] ? x[c] : low[c];
        high[c] = x[c] > high[c] ? x[c] : high[c];
        sum[c] += weight * x[c];
        squares[c] += weight * x[c] * x[c];
    }
}

void chm_add_to_statistics(chm_statistics *s, const double *values, size_t count, bool held_out)
{
    chm_range range = chm_range_of(values, count);
    s->range = s->seen ? chm_hull(s->range, range) : range;
    if (!held_out)
        s->range_when_choosing = s->seen ? chm_hull(s->range_when_choosing, range) : range;
    s->seen = true;
    for (size_t at = 0; s->channels && at < count; at += s->channels) {
        add_row(s->channels, values + at, s->low, s->high, s->mean, s->square, !held_out);
        s->rows += !held_out;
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
