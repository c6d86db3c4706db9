/* Weights that were packed for another processor, copied into the tiling of a host's kernels. */
#ifndef CHM_CONV_REPACK_H
#define CHM_CONV_REPACK_H

#include "ops/conv/conv_kernels.h"

enum {
    CHM_REPACK_BYTES = 40 << 10,        /* of stack */
    CHM_REPACK_WINDOW_BYTES = 24 << 10, /* less, as depthwise kernels need more of their own */
    CHM_REPACK_CHANNELS = 1024
};

/* Not for a microcontroller's kernels, which a host without vectors may also have. */
static inline bool chm_repacks_for(const chm_conv_kernels *kernels)
{
    return CHM_HOST && kernels->tiling.channels == CHM_LARGEST_TILE;
}

/* Writes weights `from` to from + depth - 1 of the `stored` block's filters, of which there are at
 * most a tile, as one tile of `tiling`. Padding is zero. `from` is a multiple of any tile's depth.
 */
void chm_repack_tile(void *to, const chm_tiling *tiling, const chm_block *stored, uint32_t from,
                     uint32_t depth);

/* As many channels of a depthwise layer as fit, so that most layers are repacked once in a call. */
typedef struct chm_repacked_channels {
    _Alignas(64) int8_t weights[CHM_REPACK_WINDOW_BYTES];
    int32_t bias[CHM_REPACK_CHANNELS];
    int32_t multipliers[CHM_REPACK_CHANNELS];
    uint8_t shifts[CHM_REPACK_CHANNELS];
    uint8_t drops[CHM_REPACK_CHANNELS];
    const chm_call *stored;
    chm_conv_params params; /* with the kernels' tiling */
    uint32_t first;
    uint32_t end;
} chm_repacked_channels;

void chm_start_repacking(chm_repacked_channels *repacked, const chm_call *call,
                         const chm_conv_kernels *kernels);

/* As chm_aim_block, but at repacked channels. */
uint32_t chm_aim_repacked(chm_block *block, chm_repacked_channels *repacked, uint32_t first,
                          uint32_t end);

#endif
