/* What the spectrum ops share. */
#ifndef CHM_SPECTRUM_DRIVER_H
#define CHM_SPECTRUM_DRIVER_H

#include "ops/spectrum/spectrum_kernels.h"

/* The frames that share one transform, at most as many as its kernels are wide. */
typedef struct chm_frames {
    const chm_call *call;
    const chm_spectrum_params *p;
    const chm_spectrum_kernels *kernels;
    int32_t *data;
    uint32_t first; /* counted through all clips */
    uint32_t count;
} chm_frames;

/* From taps to what the filters weigh, in slots 0 to `points`. */
typedef void chm_transform(const chm_frames *frames);

static inline bool chm_power_of_two(uint32_t x, uint32_t least, uint32_t most)
{
    return x >= least && x <= most && !(x & (x - 1));
}

static inline bool chm_holds_words(const chm_call *call, uint32_t operand, uint32_t count,
                                   uint32_t words)
{
    return !count || chm_holds_sized(call, operand, chm_times(count, words), 4);
}

/* Checks all but the points, the most taps and the twiddles, and cuts the lanes. */
CHM_INLINE bool chm_check_frames(const chm_call *call, chm_work *work)
{
    const chm_spectrum_params *p = call->params;
    if (!chm_power_of_two(p->group, 1, CHM_SPECTRUM_MAX_GROUP) || !p->clips || !p->frames ||
        !p->filters || !p->terms || !p->taps || p->taps % CHM_SPECTRUM_TAP_MULTIPLE ||
        p->curve > CHM_CURVE_ROOT || (p->transformed | p->mirrored) > 1 ||
        call->types[CHM_SPECTRUM_X] < CHIMERA_INT16)
        return false;
    uint32_t frames = chm_times(p->clips, p->frames);
    work->lanes = chm_divide_up(frames, p->group);
    return chm_holds(call, CHM_SPECTRUM_Y, chm_times(frames, p->filters)) &&
           chm_holds(call, CHM_SPECTRUM_X, chm_times(p->clips, p->samples)) &&
           chm_holds_words(call, CHM_SPECTRUM_WINDOW, p->taps, 2) &&
           chm_holds_words(call, CHM_SPECTRUM_PAIRS, p->pairs, 4) &&
           chm_holds_words(call, CHM_SPECTRUM_CURVE, p->curve * CHM_CURVE_SEGMENTS, 3) &&
           chm_holds_words(call, CHM_SPECTRUM_ENDS, p->filters, 1) &&
           chm_holds_words(call, CHM_SPECTRUM_TERMS, p->terms, 2);
}

/* Zeros from the last tap to a slot, which is not before it. */
static inline void chm_clear_slots(const chm_frames *b, size_t slot)
{
    size_t width = b->kernels->width, taps = b->p->taps;
    chm_memset(b->data + taps * width, 0, (2 * slot - taps) * width * sizeof *b->data);
}

/* Slot `points` starts as a copy of slot 0. */
static inline void chm_repeat_first_slot(const chm_frames *b)
{
    size_t width = b->kernels->width;
    chm_memcpy(b->data + 2 * width * b->p->points, b->data, 2 * width * sizeof *b->data);
}

static inline void chm_find_powers(const chm_frames *b)
{
    b->kernels->power(b->data, b->call->data[CHM_SPECTRUM_PAIRS], b->p);
}

/* The parabola for the bits of x below its highest, which is bit `top`. */
static inline int32_t chm_parabola_at(const chm_parabolas *set, uint64_t x, uint32_t top)
{
    uint32_t fraction = (uint32_t)(x << (63 - top) >> 31);
    uint32_t segment = fraction >> (32 - CHM_CURVE_SEGMENT_BITS);
    int32_t t = (int32_t)(fraction << CHM_CURVE_SEGMENT_BITS >> 1);
    int32_t slope = chm_wrap_add(set->slope[segment], chm_high_product(set->bend[segment], t));
    return chm_wrap_add(set->level[segment], chm_high_product(slope, t));
}

static inline uint64_t chm_root_curve(const chm_parabolas *sets, uint64_t x)
{
    uint32_t top = chm_bit_length(x | 1) - 1;
    return x ? (uint64_t)(uint32_t)chm_parabola_at(sets + top % 2, x, top) << top / 2 : 0;
}

/* MIXED_SPECTRUM's `check` and transform. */
bool chm_check_mixed_frames(const chm_call *call, chm_work *work);
void chm_find_mixed_powers(const chm_frames *b);

/* An op's `run`. */
void chm_run_frames(const chm_call *call, uint32_t first, uint32_t end, chm_transform *transform);

#endif
