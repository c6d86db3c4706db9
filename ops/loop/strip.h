/* STRIP copies the bytes of a moving window that are inside its tensor.
 *
 * Operands: output and input, of any types, each with `rows` rows that are copied alike.
 * - FETCH: from the tensor to the window, whose other bytes become `fill`.
 * - STORE: from the window to the tensor.
 * - PASS: from one window to another, whose other bytes stay. The tensor is not an operand. */
#ifndef CHM_STRIP_H
#define CHM_STRIP_H

#include "ops/loop/window.h"

/* Format: there is one lane. A step has as many rows as fit in this many bytes of window, or that
 * many bytes of one row. */
enum {
    CHM_STRIP_STEP = 16384
};

typedef enum chm_strip_mode {
    CHM_STRIP_FETCH,
    CHM_STRIP_STORE,
    CHM_STRIP_PASS,
    CHM_STRIP_MODES
} chm_strip_mode;

typedef struct chm_strip_params {
    chm_moving_window window;
    uint32_t mode;
    uint32_t rows;
    uint32_t fill; /* under 256 */
} chm_strip_params;

CHIMERA_API extern const chimera_op chimera_op_strip;

#endif
