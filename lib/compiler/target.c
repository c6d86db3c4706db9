#include "lib/compiler/target.h"

#include "ops/conv/geometry.h"

#include <string.h>

static const chm_target x86_64 = {
    .name = "x86-64",
    .threads = true,
    .alignment = 64,
    .conv = {.product = CHM_TILING_X86,
             .depthwise = CHM_TILING_X86,
             .wide_product = CHM_TILING_WIDE,
             .wide_depthwise = CHM_TILING_SIXTEEN_CHANNELS,
             .fewest_pixels = 12,
             .even_pixels = 24,
             .most_scratch = 16384,
             .depthwise_sums = 3072,
             .depthwise_rows = true,
             .reads_in_place = true,
             .winograd = true,
             .whole_tiny_layers = true},
    .dense_scratch = 98304,
    .full_attention_tiles = true,
    .spectrum_frames = 16,
};

static const chm_target arm64 = {
    .name = "arm64",
    .threads = true,
    .alignment = 64,
    .conv = {.product = CHM_TILING_ARM64,
             .depthwise = CHM_TILING_SIXTEEN_CHANNELS,
             .wide_product = CHM_TILING_SIXTEEN_CHANNELS,
             .wide_depthwise = CHM_TILING_SIXTEEN_CHANNELS,
             .fewest_pixels = 12,
             .even_pixels = 24,
             .most_scratch = 16384,
             .depthwise_sums = 3072,
             .reads_in_place = true},
    .dense_scratch = 98304,
    .full_attention_tiles = true,
    .spectrum_frames = 4,
};

static const chm_target cortex_m4 = {
    .name = "cortex-m4",
    .alignment = 16,
    .conv = {.product = CHM_TILING_CORTEX_M4,
             .depthwise = CHM_TILING_GENERIC,
             .wide_product = CHM_TILING_GENERIC,
             .wide_depthwise = CHM_TILING_GENERIC,
             .fewest_pixels = 4,
             .even_pixels = 8,
             .most_scratch = 4096,
             .depthwise_sums = 2048},
    .dense_scratch = 4096,
    .spectrum_frames = 1,
    .board = {"Cortex-M4", 0, 4, 8, 4},
};

static const chm_target cortex_m55 = {
    .name = "cortex-m55",
    .alignment = 16,
    .conv = {.product = CHM_TILING_CORTEX_M55,
             .depthwise = CHM_TILING_SIXTEEN_CHANNELS,
             .wide_product = CHM_TILING_WIDE_CORTEX_M55,
             .wide_depthwise = CHM_TILING_SIXTEEN_CHANNELS,
             .fewest_pixels = 6,
             .even_pixels = 12,
             .most_scratch = 8192,
             .depthwise_sums = 2048},
    .dense_scratch = 8192,
    .spectrum_frames = 4,
    .board = {"Cortex-M55", 1, 3, 12, 8},
};

static const chm_target generic = {
    .name = "generic",
    .alignment = 16,
    .conv = {.product = CHM_TILING_GENERIC,
             .depthwise = CHM_TILING_GENERIC,
             .wide_product = CHM_TILING_GENERIC,
             .wide_depthwise = CHM_TILING_GENERIC,
             .fewest_pixels = 6,
             .even_pixels = 12,
             .most_scratch = 4096,
             .depthwise_sums = 2048},
    .dense_scratch = 4096,
    .spectrum_frames = 1,
    .board = {"RV32IMAC", 2, 3, 6, 0},
};

static const chm_target *const targets[CHM_TUNES] = {
    [CHM_TUNE_HOST] = CHM_X86    ? &x86_64
                      : CHM_HOST ? &arm64
                                 : &generic,
    [CHM_TUNE_X86_64] = &x86_64,
    [CHM_TUNE_ARM64] = &arm64,
    [CHM_TUNE_CORTEX_M4] = &cortex_m4,
    [CHM_TUNE_CORTEX_M55] = &cortex_m55,
    [CHM_TUNE_GENERIC] = &generic,
};

const char chm_target_names[] = "x86-64|arm64|cortex-m4|cortex-m55|generic";

const chm_target *chm_target_of(chm_tune tune)
{
    return targets[tune];
}

const chm_target *chm_target_named(const char *name)
{
    for (size_t tune = 0; name && tune < CHM_TUNES; tune++)
        if (strcmp(targets[tune]->name, name) == 0)
            return targets[tune];
    return NULL;
}
