/* BINARY combines two tensors element by element, with broadcasting.
 *
 * Operands: output, a, b, of any types. The output is dense, in the order of a walk over a and b.
 * Both are widened, the words are combined, and the result is narrowed. */
#ifndef CHM_BINARY_H
#define CHM_BINARY_H

#include "ops/core/walk.h"
#include "ops/core/words.h"

/* Format: a lane has this many output elements, and one step. */
enum {
    CHM_BINARY_LANE = 4096
};

/* With A = a * multipliers[0] and B = b * multipliers[1] in 64 bits, and S(x) for
 * chm_round_saturate(x, shift): */
typedef enum chm_combination {
    CHM_COMBINE_ADD,   /* S(A + B) */
    CHM_COMBINE_MAX,   /* S(max(A, B)) */
    CHM_COMBINE_MIN,   /* S(min(A, B)) */
    CHM_COMBINE_MUL,   /* S(a * b) */
    CHM_COMBINE_PRELU, /* S(a < 0 ? a * b : A) */
    CHM_COMBINE_MASK,  /* S(b != 0 ? A : 0) */
    CHM_COMBINE_EQUAL, /* S(A == B) */
    CHM_COMBINE_LESS,  /* S(A < B) */
    CHM_COMBINE_DIV,   /* a * 2^shift / b, truncated and saturated; 0 / 0 is 0 */
    CHM_COMBINATIONS
} chm_combination;

typedef struct chm_binary_rule {
    uint32_t combination;
    int32_t multipliers[2];
    uint32_t shift; /* under 63 */
} chm_binary_rule;

typedef struct chm_binary_params {
    chm_walk walk;
    chm_widening widenings[2];
    chm_binary_rule rule;
    chm_narrowing narrowing;
} chm_binary_params;

CHIMERA_API extern const chimera_op chimera_op_binary;

#endif
