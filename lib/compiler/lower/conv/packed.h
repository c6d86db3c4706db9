/* Layers whose weights have fewer than 8 bits. */
#ifndef CHM_LOWER_PACKED_H
#define CHM_LOWER_PACKED_H

#include "lib/compiler/program/program.h"
#include "lib/compiler/quantise/weights.h"
#include "ops/packed/packed_conv.h"

/* As chm_tune_conv. Returns the op's parameters, which start with a copy of `p`. */
chm_packed_conv_params chm_tune_packed_conv(const chm_target *target, chm_conv_params *p,
                                            uint32_t wide);

/* Packs the int8 `tiles` of few-bit filters, which come in sets of `set_filters`, each rounded up
 * to whole tiles. Fills in `packing`. */
chm_buffer *chm_stored_packed(chm_program *program, const int8_t *tiles, chm_tile_shape tile,
                              const chm_filters *filters, size_t set_filters, chm_packing *packing);

#endif
