/* LINES is a line buffer. It completes a moving window whose last `advance` bytes are new.
 *
 * Operands, both written: the window, and a history of the other H = bytes - advance bytes, which
 * is absent if there are none. In order:
 *
 * 1. The history is copied to the start of the window.
 * 2. Bytes of the window that are outside its tensor become `fill`.
 * 3. The window's last H bytes are copied to the history. */
#ifndef CHM_LINES_H
#define CHM_LINES_H

#include "ops/loop/window.h"

/* Format: there is one lane of one step. */
typedef struct chm_lines_params {
    chm_moving_window window; /* which advances by no more than its size */
    uint32_t fill;            /* under 256 */
} chm_lines_params;

CHIMERA_API extern const chimera_op chimera_op_lines;

#endif
