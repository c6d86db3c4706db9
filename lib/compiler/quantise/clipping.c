/* A narrower range has less rounding error and more clipping error. Both are weighed as the next
 * layer would feel them, after any function that comes first: what a ReLU drops need not be held at
 * all. */
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/reference/reference.h"

enum {
    CANDIDATES = 48,     /* for each end, eight to an octave */
    FEWEST_VALUES = 8192 /* that say enough of a distribution's tails */
};

typedef struct bin {
    double x;
    double y; /* the function there */
    double weight;
} bin;

typedef struct clipper {
    const chm_node *function; /* the only reader, if it is one */
    double cost;
    bin bins[2 * CHM_BINS];
    size_t count;
    double slope; /* squared, and summed by weight */
} clipper;

static double value_at(const clipper *c, double x)
{
    if (!c->function)
        return x;
    return c->function->kind == CHM_CHAIN ? chm_chain_value(&c->function->as.chain, x)
                                          : chm_unary_value(c->function->as.unary, x);
}

static void read_histogram(clipper *c, const double *histogram, chm_range range)
{
    const double quantum = (range.high - range.low) / 255;
    c->count = 0;
    c->slope = 0;
    for (size_t i = 0; i < 2 * (size_t)CHM_BINS; i++) {
        if (histogram[i] == 0)
            continue;
        double size = (chm_bin_edge(i % CHM_BINS) + chm_bin_edge(i % CHM_BINS + 1)) / 2;
        double x = fmin(fmax(i < CHM_BINS ? size : -size, range.low), range.high);
        double slope = (value_at(c, x + quantum / 2) - value_at(c, x - quantum / 2)) / quantum;
        c->bins[c->count++] = (bin){x, value_at(c, x), histogram[i]};
        /* Zero is stored exactly. */
        c->slope += i % CHM_BINS ? histogram[i] * slope * slope : 0;
    }
}

/* Of cutting off what lies beyond `end`, which is not 0. */
static double clipping_error(const clipper *c, double end)
{
    const double y = value_at(c, end);
    double error = 0;
    for (const bin *b = c->bins; b < c->bins + c->count; b++)
        if (b->x / end > 1)
            error += b->weight * (b->y - y) * (b->y - y);
    return error * c->cost;
}

static chm_range best_range(const clipper *c, chm_range whole)
{
    double ends[2][CANDIDATES], errors[2][CANDIDATES], least = INFINITY;
    for (int i = 0; i < CANDIDATES; i++) {
        ends[0][i] = fmin(whole.low, 0) * exp2(-i / 8.);
        ends[1][i] = fmax(whole.high, 0) * exp2(-i / 8.);
        for (int side = 0; side < 2; side++)
            errors[side][i] = ends[side][i] != 0 ? clipping_error(c, ends[side][i]) : 0;
    }
    chm_range best = whole;
    for (int i = 0; i < CANDIDATES; i++) {
        for (int j = 0; j < CANDIDATES; j++) {
            double quantum = (ends[1][j] - ends[0][i]) / 255;
            double error = errors[0][i] + errors[1][j] + c->slope * quantum * quantum / 12;
            if (error < least) {
                least = error;
                best = (chm_range){ends[0][i], ends[1][j]};
            }
        }
    }
    return best;
}

bool chm_choose_clipping(chm_graph *graph, double cost)
{
    clipper *c = chm_alloc(graph->job, 1, sizeof *c);
    c->cost = cost;
    bool any = false;
    for (size_t id = 0; id < graph->tensor_count; id++) {
        const chm_tensor *tensor = graph->tensors[id];
        chm_statistics *s = tensor->statistics;
        if (!s || !s->histogram || s->rows * (double)s->channels < FEWEST_VALUES)
            continue;
        const chm_range seen = s->range_when_choosing;
        if (!(seen.high > seen.low) || chm_magnitude(seen) > chm_bin_edge(CHM_BINS - 1) ||
            chm_magnitude(seen) < 1024 * chm_bin_edge(0))
            continue;
        const chm_node *reader = chm_sole_reader(tensor);
        c->function =
            reader && (reader->kind == CHM_CHAIN || reader->kind == CHM_UNARY) ? reader : NULL;
        read_histogram(c, s->histogram, seen);
        chm_range best = best_range(c, seen);
        /* An end that is not worth clipping also makes room for the samples that were held out. */
        s->int8_range = (chm_range){best.low > seen.low ? best.low : -INFINITY,
                                    best.high < seen.high ? best.high : INFINITY};
        any = s->clipped = true;
    }
    chm_release(c);
    return any;
}
