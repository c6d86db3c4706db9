/* The terms of the ops that reduce or normalise rows and windows. */
#include "lib/compiler/firmware/terms.h"

#include "ops/reduce/norm.h"
#include "ops/reduce/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/softmax.h"
#include "ops/reduce/top_k.h"
#include "ops/tflite/tflite_softmax.h"

static void count_rows(const chm_tally *t, double rows, double length)
{
    chm_count_term(t, "row", rows);
    chm_count_term(t, "element", rows * length);
}

void chm_norm_terms(chm_tally *t)
{
    const chm_norm_params *p = t->call.params;
    const bool wide = chm_size_of(t, CHM_NORM_GAINS) == 4;
    chm_in_loop(t, "%snorm %u", wide ? "wide " : "", chm_size_of(t, CHM_NORM_X));
    count_rows(t, p->rows, p->channels);
    chm_count_term(t, "odd element", wide ? 0 : (double)p->rows * (p->channels % 8));
    chm_count_term(t, "narrow result",
                   chm_size_of(t, CHM_NORM_Y) <= (wide ? 2U : 1U) ? (double)p->rows * p->channels
                                                                  : 0);
}

void chm_softmax_terms(chm_tally *t)
{
    const chm_softmax_params *p = t->call.params;
    const double count = (double)p->rows * p->length;
    chm_in_loop(t, p->log ? "log softmax" : "softmax");
    count_rows(t, p->rows, p->length);
    chm_count_term(t, "narrow input", chm_size_of(t, 1) < 4 ? count : 0);
    chm_count_term(t, "narrow result", chm_size_of(t, 0) < 4 ? count : 0);
    chm_count_term(t, "element of a long row", p->length > CHM_SOFTMAX_SCRATCH_WORDS ? count : 0);
}

void chm_tflite_softmax_terms(chm_tally *t)
{
    const chm_tflite_softmax_params *p = t->call.params;
    count_rows(t, p->rows, p->length);
}

void chm_top_k_terms(chm_tally *t)
{
    const chm_top_k_params *p = t->call.params;
    const double lines = (double)p->outer * p->inner;
    count_rows(t, lines, p->length);
    /* In a random order, so many elements enter the heap. */
    const double entries = p->k * (2 + log((double)p->length / p->k));
    chm_count_term(t, "level", lines * entries * log2(p->k + 1.0));
}

void chm_reduce_terms(chm_tally *t)
{
    const chm_reduce_params *p = t->call.params;
    const double lines = (double)p->outer * p->inner;
    chm_count_term(t, "result", lines);
    const bool picks =
        p->mode > CHM_REDUCE_EXTREME || (p->mode == CHM_REDUCE_EXTREME && p->inner > 1);
    chm_in_loop(t, "%s %s, %s",
                p->mode == CHM_REDUCE_SUM ? "sum"
                : picks                   ? "pick"
                                          : "extreme",
                p->inner > 1 ? "across" : "along", chm_size_of(t, 1) < 4 ? "narrow" : "wide");
    chm_count_term(t, "element", lines * p->length);
    chm_count_term(t, "run",
                   p->inner == 1 ? lines
                                 : p->outer * ceil((double)p->inner / CHM_REDUCE_TILE) * p->length);
}

/* On average over the outputs, leaving out those on the padding. */
static double taps_read(const chm_pool_axis *axis)
{
    const double last = (axis->outputs - 1.0) * axis->stride + (axis->taps - 1.0) * axis->dilation;
    const double before = axis->before, after = fmax(last + 1 - before - axis->length, 0);
    const double outside =
        (before * (before / axis->stride + 1) + after * (after / axis->stride + 1)) / 2;
    return fmax(axis->taps - outside / axis->dilation / axis->outputs, 1);
}

void chm_pool_terms(chm_tally *t)
{
    const chm_pool_params *p = t->call.params;
    const double rows = (double)p->batch * p->rows.outputs, pixels = rows * p->columns.outputs;
    const double taps = pixels * taps_read(&p->rows) * taps_read(&p->columns);
    chm_count_term(t, "row", rows * (p->columns.before ? 3 : 1));
    chm_in_loop(t, "%s pool %u", p->mode == CHM_POOL_MAX ? "max" : "average", chm_size_of(t, 1));
    chm_count_term(t, "pixel", pixels);
    chm_count_term(t, "result", pixels * p->channels);
    chm_count_term(t, "element", taps * p->channels);
    chm_count_term(t, "element of an odd pixel", p->channels % 4 ? taps * p->channels : 0);
    chm_count_term(t, "tap", taps * ceil(p->channels * chm_size_of(t, 1) / 16.0));
}
