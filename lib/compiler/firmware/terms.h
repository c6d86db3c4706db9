/* A node's work on a microcontroller as a sum of terms: counts of the things that its loops do.
 * Each term has a name, by which fitted.c prices it. */
#ifndef CHM_TERMS_H
#define CHM_TERMS_H

#include "lib/base/job.h"
#include "lib/compiler/target.h"
#include "lib/runtime/blob.h"
#include "ops/packed/packing.h"

#include <math.h>

enum {
    CHM_BOARD_BLOCK_CHANNELS = 16 /* of a block of sums on a microcontroller */
};

typedef void chm_term_sink(void *context, const char *term, double count);

/* For all the runs, in one run of the graph, of a node that its op's check accepts. False if its op
 * has no terms. */
bool chm_list_terms(const chm_header *blob, uint32_t node, const chm_board *board,
                    chm_term_sink *sink, void *context);

/* ---- For the files that list them ---- */

typedef struct chm_tally {
    chm_call call; /* with the data of constants */
    uint32_t op;
    double runs;
    const chm_board *board;
    chm_term_sink *sink;
    void *context;
    char loop[48];
} chm_tally;

/* Names the loop that the next terms belong to. At first it is the op. */
CHM_PRINTF(2) void chm_in_loop(chm_tally *t, const char *format, ...);
void chm_count_term(const chm_tally *t, const char *unit, double count);

/* Of one element of an operand, in bytes. */
static inline unsigned chm_size_of(const chm_tally *t, uint32_t operand)
{
    return chm_type_size(t->call.types[operand]);
}

static inline double chm_rounded_up(double count, double multiple)
{
    return ceil(count / multiple) * multiple;
}

/* Rows that are cut into lanes of so many. */
typedef struct chm_cut {
    uint32_t rows;
    uint32_t lane;
} chm_cut;

/* How many parts there are when each lane is cut again, into parts of `part` rows. */
static inline double chm_parts_of(chm_cut c, uint32_t part)
{
    const uint32_t whole = c.rows / c.lane;
    return (double)whole * chm_divide_up(c.lane, part) + chm_divide_up(c.rows % c.lane, part);
}

/* Unpacking so many tiles of weights. */
void chm_count_unpacking(chm_tally *t, const chm_packing *packing, chm_tile_shape tile,
                         double tiles);

typedef void chm_term_lister(chm_tally *t);

chm_term_lister chm_attention_terms, chm_dense_terms, chm_layer_terms, chm_matmul_terms,
    chm_norm_terms, chm_pool_terms, chm_recurrent_terms, chm_reduce_terms, chm_softmax_terms,
    chm_signal_terms, chm_signal_fft_terms, chm_spectrum_terms, chm_tflite_lstm_terms,
    chm_tflite_softmax_terms, chm_top_k_terms;

#endif
