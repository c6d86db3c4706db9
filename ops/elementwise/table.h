/* TABLE looks each element up.
 *
 * Operands: output[count], input[count], entries with the output's element size.
 * - An 8-bit input has 256 entries, indexed by its bits read as unsigned.
 * - An int16 input has `last` + 1 entries of 8 bits. The index is
 *   (element - origin) >> shift, clamped to 0 and `last`. */
#ifndef CHM_TABLE_H
#define CHM_TABLE_H

#include "ops/core/op.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_TABLE_LANE = 4096
};

typedef struct chm_table_index {
    int32_t origin; /* within int16 */
    uint32_t shift; /* under 16 */
    uint32_t last;
} chm_table_index;

typedef struct chm_table_params {
    uint32_t count;
    chm_table_index index; /* zeros for an 8-bit input */
} chm_table_params;

CHIMERA_API extern const chimera_op chimera_op_table;

#endif
