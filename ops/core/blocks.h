/* Reading the operands of a broadcasting op, a block of its walk at a time. */
#ifndef CHM_BLOCKS_H
#define CHM_BLOCKS_H

#include "ops/core/walk.h"
#include "ops/core/words.h"

/* A block of operand 1 + `side`, as words: where they are, or else in `stage`. */
const int32_t *chm_load_block(const chm_call *call, const chm_walk *walk, uint32_t side,
                              const chm_rectangle *block, chm_widening widening, int32_t *stage);

#endif
