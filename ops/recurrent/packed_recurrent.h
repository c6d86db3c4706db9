/* PACKED_RECURRENT: RECURRENT with one plane of weights of 2 to 7 bits. They are uint8
 * [G][P / tile][chm_packed_tile_bytes]: each of RECURRENT's tiles of rows, as packing.h describes.
 *
 * Format: lanes and steps are RECURRENT's. Scratch holds its arrays, and then one tile unpacked. */
#ifndef CHM_PACKED_RECURRENT_H
#define CHM_PACKED_RECURRENT_H

#include "ops/packed/packing.h"
#include "ops/recurrent/recurrent.h"

typedef struct chm_packed_recurrent_params {
    chm_recurrent_params layer;
    chm_packing packing;
} chm_packed_recurrent_params;

static inline chm_tile_shape chm_recurrent_tile(const chm_recurrent_params *p)
{
    return (chm_tile_shape){CHM_RECURRENT_TILE, 2, p->units + p->units % 2};
}

CHIMERA_API extern const chimera_op chimera_op_packed_recurrent;

#endif
