/* An application's own op: the kernel that the loader found by name, run as one slice.
 *
 * Operand 0 is the output and the next `inputs` are the inputs, all int32. The kernel's own
 * parameters follow these, padded to a multiple of 4 bytes. */
#ifndef CHM_CUSTOM_H
#define CHM_CUSTOM_H

#include "chimera/custom.h"
#include "ops/core/op.h"

enum {
    CHM_CUSTOM_LEAST_BITS = -32,
    CHM_CUSTOM_MOST_BITS = 62
};

typedef struct chm_custom_params {
    uint32_t inputs;
    int32_t fraction_bits[1 + CHIMERA_MAX_CUSTOM_INPUTS]; /* of each operand */
    uint32_t parameter_bytes;
    uint32_t scratch_bytes;
    /* As declared, for the cost model. */
    uint32_t macs;
    uint32_t operations;
} chm_custom_params;

CHIMERA_API extern const chimera_op chimera_op_custom;

#endif
