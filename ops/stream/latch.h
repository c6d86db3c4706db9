/* LATCH copies on some runs of a chunked graph, and on the others does nothing. So state waits for
 * the first real data, and the start of a signal gets its padding.
 *
 * Operands: output [rows][pitch] and input [rows][bytes], in bytes of any types, and CLOCK's count.
 * If first <= count - 1 < end, unsigned, each row of the input goes to byte `offset` of its row of
 * the output. */
#ifndef CHM_LATCH_H
#define CHM_LATCH_H

#include "ops/core/op.h"

/* Format: there is one lane of one step. */
typedef struct chm_latch_params {
    uint32_t rows; /* both at least 1 */
    uint32_t bytes;
    uint32_t pitch;
    uint32_t offset;
    uint32_t first; /* runs, from 0 */
    uint32_t end;
} chm_latch_params;

CHIMERA_API extern const chimera_op chimera_op_latch;

#endif
