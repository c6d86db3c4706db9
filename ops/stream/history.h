/* HISTORY puts what a run has just computed after what is kept from earlier runs.
 *
 * Operands, of any types, of which the first two are written:
 *   0  window   [rows][kept + fresh] bytes
 *   1  history  [rows][kept], or absent if the window itself lasts from run to run
 *   2  input    [rows][fresh]
 *
 * Row by row, and in this order:
 * 1. The window's first `kept` bytes become the history or, with none, its own from `advance` on.
 * 2. Its other bytes become the input.
 * 3. The history becomes the window's `kept` bytes from `advance` on. */
#ifndef CHM_HISTORY_H
#define CHM_HISTORY_H

#include "ops/core/op.h"

enum {
    CHM_HISTORY_WINDOW,
    CHM_HISTORY_KEPT,
    CHM_HISTORY_INPUT,
    CHM_HISTORY_OPERANDS
};

/* Format: there is one lane of one step. All are at least 1. */
typedef struct chm_history_params {
    uint32_t rows;
    uint32_t kept;
    uint32_t fresh;
    uint32_t advance; /* at most `fresh` */
} chm_history_params;

CHIMERA_API extern const chimera_op chimera_op_history;

#endif
