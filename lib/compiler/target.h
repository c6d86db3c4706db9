/* All that the compiler knows of the processors that --tune names. None of it changes results. */
#ifndef CHM_TARGET_H
#define CHM_TARGET_H

#include "ops/conv/conv.h"

typedef enum chm_tune {
    CHM_TUNE_HOST,
    CHM_TUNE_X86_64,
    CHM_TUNE_ARM64,
    CHM_TUNE_CORTEX_M4,
    CHM_TUNE_CORTEX_M55,
    CHM_TUNE_GENERIC,
    CHM_TUNES
} chm_tune;

typedef struct chm_conv_tuning {
    chm_tiling product;
    chm_tiling depthwise;
    chm_tiling wide_product;
    chm_tiling wide_depthwise;
    uint32_t fewest_pixels; /* in a lane, for the kernels to run at speed */
    uint32_t even_pixels;   /* a count that leaves no kernel a remainder */
    uint32_t most_scratch;
    uint32_t depthwise_sums; /* in a lane */
    bool depthwise_rows;     /* or more, since the kernels share work along a whole row */
    bool reads_in_place;     /* the kernels need no patches if rows are whole tiles of depth */
    bool winograd;           /* the kernels have it, and need lanes of whole rows of tiles */
    bool whole_tiny_layers;  /* a tiny layer takes less time than sharing it out does */
} chm_conv_tuning;

enum {
    CHM_BOARDS = 3
};

/* The emulated processor on which a tuning for microcontrollers was measured. */
typedef struct chm_board {
    const char *name;
    uint32_t column;         /* of firmware/fitted.c */
    uint32_t pixels;         /* that its int8 product takes at once */
    uint32_t block_pixels;   /* whose sums are rounded together */
    uint32_t fused_channels; /* that its fused depthwise kernel takes at once, or 0 */
} chm_board;

typedef struct chm_target {
    const char *name;
    bool threads;       /* worth some arena to keep them busy */
    uint32_t alignment; /* of tensors in the arena */
    chm_conv_tuning conv;
    uint32_t dense_scratch;    /* that the rows of a lane may take */
    bool full_attention_tiles; /* the kernels need them, and a long slice is soon over */
    uint32_t spectrum_frames;  /* transformed together, one in each element of a vector */
    chm_board board;           /* with no name for a host */
} chm_target;

/* CHM_TUNE_HOST gives the row that suits the machine that the compiler was built for. */
const chm_target *chm_target_of(chm_tune tune);

/* NULL for any other name, and for none. */
const chm_target *chm_target_named(const char *name);

/* The rows' names in order, with "|" between them. */
extern const char chm_target_names[];

/* What an op takes on one x86-64 core, in picoseconds for each thing that chm_workload counts. The
 * core is a nominal one: see bench/firmware/speeds.py, which writes the rows. */
typedef struct chm_speed {
    uint32_t op;
    uint32_t input_size;
    uint32_t variant;
    double node;
    double mac;
    double element;
    double step;
    double weight_byte;
} chm_speed;

extern const chm_speed chm_speeds[];
extern const size_t chm_speed_count;

#endif
