/* A walk visits the elements of two strided tensors together. Position p has the index p % length
 * on the first axis, p / length on the later ones, and so on; in tensor t it is element
 * starts[t] + the sum of index * strides[t]. */
#ifndef CHM_WALK_H
#define CHM_WALK_H

#include "ops/core/op.h"

enum {
    CHM_WALK_AXES = 8
};

typedef struct chm_axis {
    uint32_t length;
    int32_t strides[2];
} chm_axis;

typedef struct chm_walk {
    uint32_t rank; /* at least 2 */
    uint32_t starts[2];
    chm_axis axes[CHM_WALK_AXES]; /* fastest first */
} chm_walk;

/* Consecutive positions that form a rectangle: columns along axis 0 and rows along axis 1. */
typedef struct chm_rectangle {
    uint32_t columns;
    uint32_t rows;
    uint32_t corners[2];
} chm_rectangle;

/* Whether the walk has positions and stays inside operands `operand` and `operand + 1`. */
bool chm_walk_fits(const chm_walk *walk, const chm_call *call, uint32_t operand);

uint32_t chm_walk_count(const chm_walk *walk);

/* The largest block from `position` that ends by `end`. */
chm_rectangle chm_walk_block(const chm_walk *walk, uint32_t position, uint32_t end);

#endif
