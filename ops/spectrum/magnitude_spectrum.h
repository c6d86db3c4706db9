/* MAGNITUDE_SPECTRUM: MIXED_SPECTRUM whose filters weigh magnitudes, not powers.
 *
 * It has one more operand:
 *   8  roots    chm_bin_roots
 *
 * After step 3, the slot of each pair, and then its mirror if that is `mirrored` and another slot,
 * becomes CHM_CURVE_ROOT of max(power + bias, floor), in 64 bits, with nothing dropped. */
#ifndef CHM_MAGNITUDE_SPECTRUM_H
#define CHM_MAGNITUDE_SPECTRUM_H

#include "ops/spectrum/mixed_spectrum.h"

enum {
    CHM_SPECTRUM_ROOTS = CHM_SPECTRUM_OPERANDS,
    CHM_MAGNITUDE_SPECTRUM_OPERANDS
};

typedef struct chm_bin_roots {
    chm_parabolas sets[2];
    uint32_t bias[2]; /* low word first */
    uint32_t floor[2];
} chm_bin_roots;

CHIMERA_API extern const chimera_op chimera_op_magnitude_spectrum;

#endif
