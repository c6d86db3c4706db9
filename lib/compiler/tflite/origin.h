/* Where the elements of a tensor come from. */
#ifndef CHM_TFL_ORIGIN_H
#define CHM_TFL_ORIGIN_H

#include "lib/compiler/ir/ir.h"

/* Elements of a tensor, from `first` on. */
typedef struct chm_tfl_place {
    chm_tensor *tensor;
    size_t first;
} chm_tfl_place;

/* Follows `count` adjacent elements back through views and joins, while they stay adjacent. */
chm_tfl_place chm_tfl_origin(chm_tfl_place place, size_t count);

#endif
