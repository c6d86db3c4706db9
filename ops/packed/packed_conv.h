/* PACKED_CONV is CONV with weights of 2 to 7 bits. PACKED_WIDE_CONV is WIDE_CONV with such weights,
 * for int16 or 32-bit input. Neither is depthwise.
 *
 * The weights operand is uint8 [group][set][filter tile][chm_packed_tile_bytes]: each of CONV's
 * tiles of filters, over its whole depth, as packing.h describes. Padding must unpack to 0.
 *
 * Format: lanes and steps are CONV's. Scratch holds the patches, rounded up to
 * CHM_UNPACKED_ALIGNMENT, and then `held_filters` unpacked filters of each set. */
#ifndef CHM_PACKED_CONV_H
#define CHM_PACKED_CONV_H

#include "ops/conv/geometry.h"
#include "ops/packed/packing.h"

/* Format: see above. */
enum {
    CHM_UNPACKED_ALIGNMENT = 64
};

typedef struct chm_packed_conv_params {
    chm_conv_params conv;
    chm_packing packing;
    uint32_t held_filters; /* a multiple of tiling.channels */
} chm_packed_conv_params;

static inline chm_tile_shape chm_filter_tile(const chm_conv_params *p)
{
    return (chm_tile_shape){p->tiling.channels, p->tiling.depth, chm_filter_depth(p)};
}

static inline uint32_t chm_unpacked_offset(const chm_conv_params *p, uint32_t patch_size)
{
    return chm_whole_tiles(chm_patch_bytes(p, patch_size), CHM_UNPACKED_ALIGNMENT);
}

static inline uint32_t chm_packed_scratch_bytes(const chm_packed_conv_params *p,
                                                uint32_t patch_size)
{
    uint32_t held =
        chm_times(chm_times(p->held_filters, p->conv.maxout), chm_filter_depth(&p->conv));
    return chm_plus(chm_unpacked_offset(&p->conv, patch_size), chm_unpacked_bytes(held));
}

CHIMERA_API extern const chimera_op chimera_op_packed_conv;
CHIMERA_API extern const chimera_op chimera_op_packed_wide_conv;

#endif
