/* Recognises one trip of a loop as a step of a recurrent layer, by what it computes. */
#ifndef CHM_TFL_CELLS_H
#define CHM_TFL_CELLS_H

#include "lib/compiler/tflite/origin.h"

/* The operands of chm_recur, and of the dense node before it. */
typedef struct chm_tfl_cell {
    chm_recurrent kind;
    size_t batch;
    size_t units;
    size_t gates;
    chm_tfl_place x; /* the first row of this step's input, in a tensor that no node makes */
    size_t pitch;    /* from one row of it to the next */
    size_t depth;
    chm_tensor *c; /* an LSTM's cell state, before the step */
    chm_tfl_place next_c;
    double *weights;
    double *recurrent;
    double *bias;
    double *reset_bias; /* inside a GRU's reset gate */
} chm_tfl_cell;

/* Whether `next` is one step on from the hidden state `h`. The arrays are the graph's. */
bool chm_tfl_match_cell(chm_graph *graph, chm_tensor *h, chm_tensor *next, chm_tfl_cell *cell);

#endif
