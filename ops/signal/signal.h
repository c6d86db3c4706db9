/* SIGNAL: the stages of TFLite Micro's audio front end, other than its FFT, bit for bit.
 *
 * Operands: y, y2, x, x2 and table; chm_signal_operands says which a stage has. Each of `rows` rows
 * has its own part of all but the shared ones. Operands of 32 bits hold unsigned numbers, and one
 * of 64 bits is two such, low word first. Arithmetic wraps, shifts are taken modulo the width of
 * what they shift, and right shifts round down. */
#ifndef CHM_SIGNAL_H
#define CHM_SIGNAL_H

#include "ops/core/op.h"

enum {
    CHM_SIGNAL_Y,
    CHM_SIGNAL_Y2,
    CHM_SIGNAL_X,
    CHM_SIGNAL_X2,
    CHM_SIGNAL_TABLE,
    CHM_SIGNAL_OPERANDS
};

typedef enum chm_signal_stage {
    /* y = x * table >> shift, saturated. */
    CHM_SIGNAL_WINDOW,
    /* y = x << y2, where y2 is the most that keeps the largest magnitude within 15 bits, or 0 for
     * silence. A sample of -32768 hides itself and those before it from that search. */
    CHM_SIGNAL_AUTO_SCALE,
    /* y = re^2 + im^2 of x's pairs from `first` to `end` - 1, and 0 elsewhere. */
    CHM_SIGNAL_ENERGY,
    /* Each of y's `channels` is the sum, in 64 bits, of x times weights over two runs of bins. The
     * table has each run's first bin and length, unsigned. x2 has the runs' weights, in order. A
     * run that leaves x or x2 is skipped, and takes no weights. */
    CHM_SIGNAL_FILTER_BANK,
    /* y = r >> x2, where r is the square root of x to nearest, but at most 2^16 - 1 if x is below
     * 2^32, and 2^32 - 1 otherwise. */
    CHM_SIGNAL_SQUARE_ROOT,
    /* With s = x << lift and the noise estimate x2, in 64 bits before each shift:
     *   y2 = (s * fresh + x2 * kept) >> shift, and at most s if `clamps`
     *   y = max((s - min(y2, s)) >> lift, x * least >> shift) */
    CHM_SIGNAL_SUBTRACTION,
    /* Per-channel gain control. The gain g is a function of the noise estimate x2: table[x2] up to
     * 2, and beyond that a parabola for each octave. With r = x * g >> shift,
     * y = r < 2^13 ? r^2 >> 20 : (r >> 6) - 64. */
    CHM_SIGNAL_GAIN_CONTROL,
    /* y = scale * ln(x << shift), at most 2^15 - 1, and 0 for 0. For each 128th of an octave, the
     * table has how far log2 lies above the octave's chord, in 16 fraction bits. */
    CHM_SIGNAL_LOG,
    CHM_SIGNAL_STAGES
} chm_signal_stage;

enum {
    CHM_SIGNAL_GAINS = 125,
    CHM_SIGNAL_LOG_SEGMENT_BITS = 7,
    CHM_SIGNAL_LOGS = (1 << CHM_SIGNAL_LOG_SEGMENT_BITS) + 1
};

typedef struct chm_signal_params {
    uint32_t stage;
    uint32_t rows; /* each is a lane of one step, with no scratch */
    uint32_t length;
    uint32_t shift;
    union {
        struct chm_signal_subtraction {
            uint32_t fresh[2]; /* for even channels, and for odd ones */
            uint32_t kept[2];
            uint32_t lift;
            uint32_t least;
            uint32_t clamps;
        } subtraction;
        struct {
            uint32_t first;
            uint32_t end;
        } energy;
        struct {
            uint32_t channels;
            uint32_t weights;
        } bank;
        uint32_t scale;
    } as;
} chm_signal_params;

typedef struct chm_signal_operand {
    uint32_t count; /* of elements in a row; 0 if it is absent */
    uint16_t size;  /* of an element: 2 or 4 bytes */
    bool shared;    /* by all rows */
} chm_signal_operand;

/* False if there is no such stage. */
bool chm_signal_operands(const chm_signal_params *p, chm_signal_operand *operands);

CHIMERA_API extern const chimera_op chimera_op_signal;

#endif
