/* The terms of attention, products of two tensors, recurrent layers and spectra. */
#include "lib/compiler/firmware/terms.h"

#include "ops/attention/precise_attention.h"
#include "ops/core/codes.h"
#include "ops/product/matmul.h"
#include "ops/recurrent/packed_recurrent.h"
#include "ops/signal/signal.h"
#include "ops/signal/signal_fft.h"
#include "ops/spectrum/spectrum.h"
#include "ops/tflite/tflite_lstm.h"

/* PRECISE_ATTENTION skips the panels of keys that a mask hides. This looks at a few of its rows. */
static double keys_seen(const chm_tally *t, const chm_heads *h)
{
    enum {
        ROWS = 4
    };
    const int32_t *mask = t->call.data[CHM_HEADS_MASK];
    if (t->op != CHM_OP_PRECISE_ATTENTION || !mask)
        return h->keys;
    double seen = 0;
    for (uint64_t i = 0; i < ROWS; i++) {
        const int32_t *row =
            mask + h->mask.first + (2 * i + 1) * h->queries / 2 / ROWS * h->mask.row;
        for (uint32_t j = 0; j < h->keys; j++)
            seen += row[j] > -CHM_MASK_LIMIT;
    }
    return fmin(seen / ROWS + h->rows / 2.0, h->keys);
}

static const char *attention_loop(const chm_tally *t)
{
    if (t->op != CHM_OP_PRECISE_ATTENTION)
        return t->op == CHM_OP_ATTENTION ? "attention" : "wide attention";
    const chm_precise_attention_params *p = t->call.params;
    return p->flags & CHM_IN_BYTES ? "byte attention" : "precise attention";
}

void chm_attention_terms(chm_tally *t)
{
    const chm_heads *h = t->call.params; /* the first field of each op's params */
    const bool wide = t->op == CHM_OP_WIDE_ATTENTION || t->op == CHM_OP_WIDE_MASKED_ATTENTION;
    const double heads = (double)h->batch * h->heads, keys = heads * h->keys,
                 seen = keys_seen(t, h);
    const chm_cut queries = {h->queries, h->rows};
    const double count = heads * h->queries, tiles = heads * chm_parts_of(queries, h->rows);
    /* The narrow kernels take four queries at once, and whole vectors of keys and values. */
    const double rows = wide ? count : 4 * heads * chm_parts_of(queries, 4);
    const double padded = wide ? seen : chm_rounded_up(seen, 16);
    chm_in_loop(t, "%s", attention_loop(t));
    chm_count_term(t, "query", count);
    chm_count_term(t, "tile", tiles);
    chm_count_term(t, "query element", count * h->size);
    chm_count_term(t, "key element", keys * h->size);
    chm_count_term(t, "value element", keys * h->value_size);
    chm_count_term(t, h->span % 8 && h->span > 1 ? "odd rotation" : "rotation",
                   t->call.bytes[CHM_HEADS_Q_ROPE] ? (count + keys) * h->size : 0);
    chm_count_term(t, "key of a tile", tiles * seen);
    chm_count_term(t, "score", count * seen);
    chm_count_term(t, "padded score", rows * padded);
    chm_count_term(t, "mask", t->call.bytes[CHM_HEADS_MASK] ? count * seen : 0);
    chm_count_term(t, "result", count * h->value_size);
    chm_count_term(t, "padded result", rows * chm_rounded_up(h->value_size, 16));
    if (t->op == CHM_OP_ATTENTION) {
        const chm_attention_params *p = t->call.params;
        chm_count_term(t, "rounded score", p->score_rounding.quantum ? tiles * seen : 0);
        chm_count_term(t, "score mac", rows * seen * h->size);
        chm_count_term(t, "value mac", rows * padded * h->value_size);
        return;
    }
    const double sizes = wide ? h->size + h->value_size
                              : chm_rounded_up(h->size, 8) + chm_rounded_up(h->value_size, 16);
    chm_count_term(t, "mac", count * padded * sizes);
    chm_count_term(t, "padded mac", (rows - count) * padded * sizes);
}

void chm_matmul_terms(chm_tally *t)
{
    const chm_matmul_params *p = t->call.params;
    const double rows = (double)chm_max(p->batches[0], p->batches[1]) * p->rows;
    chm_in_loop(t, "matmul %u", chm_size_of(t, 1));
    chm_count_term(t, "row", rows);
    chm_count_term(t, "sum", rows * p->columns);
    chm_count_term(t, "mac", rows * p->columns * p->dot.depth);
}

void chm_recurrent_terms(chm_tally *t)
{
    const chm_recurrent_params *p = t->call.params;
    const double steps = (double)p->time * p->batch, units = steps * p->units;
    const double sums = units * chm_cell_gates(p->cell) * p->planes;
    if (t->op == CHM_OP_PACKED_RECURRENT) {
        const chm_packed_recurrent_params *packed = t->call.params;
        const double tiles =
            (double)chm_cell_gates(p->cell) * chm_divide_up(p->units, CHM_RECURRENT_TILE);
        chm_count_unpacking(t, &packed->packing, chm_recurrent_tile(p), steps * tiles);
    }
    chm_in_loop(t, "recurrent");
    chm_count_term(t, "step", steps);
    chm_count_term(t, "sum", sums);
    chm_count_term(t, "mac", sums * p->units);
    chm_count_term(t, "padded sum", sums / p->units * chm_rounded_up(p->units, CHM_RECURRENT_TILE));
    chm_count_term(t, "padded mac", sums * chm_rounded_up(p->units, CHM_RECURRENT_TILE));
    chm_in_loop(t, "cell of %u gates", (unsigned)chm_cell_gates(p->cell));
    chm_count_term(t, "unit", units);
}

void chm_tflite_lstm_terms(chm_tally *t)
{
    const chm_tflite_lstm_params *p = t->call.params;
    const double units = (double)p->time * p->batch * p->units;
    chm_count_term(t, "unit", units);
    chm_count_term(t, "odd mac", units * (p->depth % 8 + p->units % 8));
    chm_count_term(t, "mac", units * CHM_TFLITE_GATES * ((double)p->depth + p->units));
}

void chm_spectrum_terms(chm_tally *t)
{
    const chm_spectrum_params *p = t->call.params;
    const double frames = p->clips * chm_rounded_up(p->frames, p->group);
    const double block = t->op == CHM_OP_SPECTRUM ? chm_spectrum_block(p) : p->points;
    if (t->op == CHM_OP_MAGNITUDE_SPECTRUM) {
        chm_count_term(t, "root", frames * p->pairs * (1 + p->mirrored));
        chm_in_loop(t, "mixed_spectrum");
    }
    chm_count_term(t, "point", frames * p->points);
    chm_count_term(t, "butterfly", p->transformed ? 0 : frames * p->points / 2 * log2(block));
    chm_in_loop(t, "spectrum");
    chm_count_term(t, "frame", frames);
    chm_count_term(t, chm_size_of(t, CHM_SPECTRUM_X) == 2 ? "tap" : "wide tap", frames * p->taps);
    chm_count_term(t, p->mirrored ? "mirrored pair" : "pair", frames * p->pairs);
    chm_count_term(t, "weight", frames * p->terms);
    chm_in_loop(t, "spectrum curve %u", (unsigned)p->curve);
    chm_count_term(t, "filter", frames * p->filters);
}

void chm_signal_terms(chm_tally *t)
{
    const chm_signal_params *p = t->call.params;
    const double rows = p->rows;
    chm_count_term(t, "row", rows);
    chm_in_loop(t, "signal %u", (unsigned)p->stage);
    if (p->stage == CHM_SIGNAL_FILTER_BANK) {
        chm_count_term(t, "channel", rows * p->as.bank.channels);
        chm_count_term(t, "weight", rows * p->as.bank.weights);
    } else {
        chm_count_term(t, "element", rows * p->length);
    }
}

void chm_signal_fft_terms(chm_tally *t)
{
    const chm_signal_fft_params *p = t->call.params;
    const double points = (double)p->rows * p->points;
    chm_count_term(t, p->inverse ? "inverse point" : "point", points);
    for (uint32_t left = p->points, radix; (radix = chm_signal_radix(left)) != 0; left /= radix)
        chm_count_term(t,
                       radix == 4   ? "point by four"
                       : radix == 2 ? "point by two"
                                    : "point by more",
                       points);
}
