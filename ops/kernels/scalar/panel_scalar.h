/* The int16 product behind both kinds of attention. */
#ifndef CHM_PANEL_SCALAR_H
#define CHM_PANEL_SCALAR_H

#include "ops/attention/precise_kernels.h"

enum {
    CHM_HALF_PANEL = CHM_PANEL / 2
};

/* Two rows, which may be the same, by half of the columns of a panel. The panel is
 * [depth][CHM_PANEL] and on a word boundary, with an even depth. The sums are [2][CHM_PANEL], and
 * wrap. */
void chm_multiply_half_panel(const int16_t *first, const int16_t *second, const int16_t *panel,
                             size_t depth, int32_t *sums);

#endif
