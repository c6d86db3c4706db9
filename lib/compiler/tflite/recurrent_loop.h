/* A WHILE loop that is a recurrent layer, as Keras 3 writes them. */
#ifndef CHM_TFL_RECURRENT_LOOP_H
#define CHM_TFL_RECURRENT_LOOP_H

#include "lib/compiler/tflite/importer.h"

/* WHILE's options. */
enum {
    CHM_TFL_LOOP_CONDITION = 0,
    CHM_TFL_LOOP_BODY = 1
};

/* Replaces the loop's first `values` with its last. False, with nothing changed, unless every trip
 * is a step of one LSTM, GRU or plain recurrent layer. */
bool chm_tfl_recurrent_loop(const chm_tfl_op *op, chm_tensor **values);

#endif
