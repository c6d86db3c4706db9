/* What PACKED_CONV and PACKED_WIDE_CONV share. Patches have elements of `patch_size` bytes. */
#ifndef CHM_PACKED_DRIVER_H
#define CHM_PACKED_DRIVER_H

#include "ops/conv/conv_driver.h"
#include "ops/packed/packed_conv.h"

/* Checks all but the input's type, and cuts the work. Leaves the scratch to the op. */
bool chm_check_packed_layer(const chm_call *call, chm_work *work, uint32_t patch_size);

void chm_run_packed_layer(const chm_call *call, chm_conv_variants *variants, uint32_t patch_size,
                          uint32_t first, uint32_t end);

bool chm_packed_layer_falls_back(const chm_call *call, chm_conv_variants *variants);

#endif
