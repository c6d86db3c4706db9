#include "ops/spectrum/spectrum.h"

#include "ops/core/codes.h"
#include "ops/spectrum/variants.h"

static bool power_of_two(uint32_t x, uint32_t least, uint32_t most)
{
    return x >= least && x <= most && !(x & (x - 1));
}

static bool holds_words(const chm_call *call, uint32_t operand, uint32_t count, uint32_t words)
{
    return !count || chm_holds_sized(call, operand, chm_times(count, words), 4);
}

static bool check_spectrum(const chm_call *call, chm_work *work)
{
    const chm_spectrum_params *p = call->params;
    if (!power_of_two(p->points, CHM_SPECTRUM_MIN_POINTS, CHM_SPECTRUM_MAX_POINTS) ||
        !power_of_two(p->group, 1, CHM_SPECTRUM_MAX_GROUP) || !p->clips || !p->frames ||
        !p->filters || !p->terms || !p->taps || p->taps % CHM_SPECTRUM_TAP_MULTIPLE ||
        p->taps > 2 * p->points || p->curve > CHM_CURVE_ROOT ||
        (p->transformed | p->mirrored) > 1 || call->types[CHM_SPECTRUM_X] < CHIMERA_INT16)
        return false;
    uint32_t frames = chm_times(p->clips, p->frames);
    work->lanes = chm_divide_up(frames, p->group);
    work->scratch_bytes = chm_spectrum_scratch_bytes(p);
    return chm_holds(call, CHM_SPECTRUM_Y, chm_times(frames, p->filters)) &&
           chm_holds(call, CHM_SPECTRUM_X, chm_times(p->clips, p->samples)) &&
           holds_words(call, CHM_SPECTRUM_WINDOW, p->taps, 2) &&
           holds_words(call, CHM_SPECTRUM_TWIDDLES, chm_spectrum_twiddles(p), 2) &&
           holds_words(call, CHM_SPECTRUM_PAIRS, p->pairs, 4) &&
           holds_words(call, CHM_SPECTRUM_CURVE, p->curve * CHM_CURVE_SEGMENTS, 3) &&
           holds_words(call, CHM_SPECTRUM_ENDS, p->filters, 1) &&
           holds_words(call, CHM_SPECTRUM_TERMS, p->terms, 2);
}

/* The frames that share one transform, at most as many as its kernels are wide. */
typedef struct batch {
    const chm_call *call;
    const chm_spectrum_params *p;
    const chm_spectrum_kernels *kernels;
    int32_t *data;
    uint32_t first; /* counted through all clips */
    uint32_t count;
} batch;

/* ---- Windowing ---- */

static int64_t first_tap(const batch *b, uint32_t frame)
{
    return b->p->start + (int64_t)((b->first + frame) % b->p->frames) * b->p->hop;
}

static uint32_t clip_start(const batch *b, uint32_t frame)
{
    return (b->first + frame) / b->p->frames * b->p->samples;
}

static void window_at_edge(const batch *b, uint32_t frame)
{
    const void *x = b->call->data[CHM_SPECTRUM_X];
    const chm_tap *window = b->call->data[CHM_SPECTRUM_WINDOW];
    uint32_t type = b->call->types[CHM_SPECTRUM_X], clip = clip_start(b, frame);
    int64_t n = first_tap(b, frame);
    for (size_t tap = 0; tap < b->p->taps; tap++, n++) {
        int32_t value = 0;
        if (n >= 0 && n < b->p->samples) {
            size_t at = clip + (size_t)n;
            int32_t now = chm_spectrum_sample(x, type, at);
            int32_t before = n ? chm_spectrum_sample(x, type, at - 1) : 0;
            value = chm_wrap_subtract(chm_high_product(now, window[tap].now),
                                      chm_high_product(before, window[tap].before));
        }
        b->data[tap * b->kernels->width + frame] = value;
    }
}

/* The kernel takes only frames inside their clip, so the others first borrow such a frame. */
static void window_frames(const batch *b)
{
    uint32_t starts[CHM_SPECTRUM_MAX_GROUP] = {0}, inner = 0, edges = 0;
    for (uint32_t frame = 0; frame < b->count; frame++) {
        int64_t n = first_tap(b, frame);
        if (n >= 1 && n + b->p->taps <= b->p->samples)
            inner = starts[frame] = clip_start(b, frame) + (uint32_t)n;
        else
            edges |= 1U << frame;
    }
    for (uint32_t frame = 0; frame < b->kernels->width; frame++)
        starts[frame] = starts[frame] ? starts[frame] : inner;
    if (inner)
        b->kernels->window(b->data, b->call->data[CHM_SPECTRUM_X], b->call->types[CHM_SPECTRUM_X],
                           starts, b->call->data[CHM_SPECTRUM_WINDOW], b->p->taps);
    for (uint32_t frame = 0; frame < b->count; frame++)
        if (edges >> frame & 1)
            window_at_edge(b, frame);
}

/* ---- The transform ---- */

/* Zeros from the last tap to a slot. */
static void clear_until(const batch *b, size_t slot)
{
    size_t width = b->kernels->width, taps = b->p->taps;
    chm_memset(b->data + taps * width, 0, (2 * slot - taps) * width * sizeof *b->data);
}

static void fold(int32_t *low, int32_t *high, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        int32_t sum = chm_wrap_add(low[i], high[i]);
        high[i] = chm_wrap_subtract(low[i], high[i]);
        low[i] = sum;
    }
}

/* Each block is finished while it is in the cache. The first holds the taps, so it goes last. */
static void transform(const batch *b)
{
    const chm_spectrum_params *p = b->p;
    size_t width = b->kernels->width;
    uint32_t block = chm_spectrum_block(p), quarter = block / 4;
    uint32_t parts = chm_max(2, chm_min(4, chm_divide_up(p->taps / 2, quarter)));
    bool folded = p->taps > 2 * block;
    size_t words = 2 * width * block;
    clear_until(b, folded ? 2 * block : parts * quarter);
    if (folded)
        fold(b->data, b->data + words, words);
    const chm_complex *twiddles = b->call->data[CHM_SPECTRUM_TWIDDLES];
    for (size_t i = p->points / block; i-- > 0;) {
        int32_t *to = b->data + i * words;
        chm_fft_pass pass = {to,   folded ? to : b->data, twiddles + i * (block - 1), 1, quarter,
                             parts};
        while (pass.quarter) {
            b->kernels->pass(&pass);
            pass = (chm_fft_pass){
                to, to, pass.twiddles + 3 * (size_t)pass.blocks, 4 * pass.blocks, pass.quarter / 4,
                4};
        }
    }
    chm_memcpy(b->data + 2 * width * p->points, b->data, 2 * width * sizeof *b->data);
}

/* ---- Filters and the curve ---- */

/* The parabola for the bits of x below its highest, which is bit `top`. */
static int32_t of_mantissa(const chm_parabolas *set, uint64_t x, uint32_t top)
{
    uint32_t fraction = (uint32_t)(x << (63 - top) >> 31);
    uint32_t segment = fraction >> (32 - CHM_CURVE_SEGMENT_BITS);
    int32_t t = (int32_t)(fraction << CHM_CURVE_SEGMENT_BITS >> 1);
    int32_t slope = chm_wrap_add(set->slope[segment], chm_high_product(set->bend[segment], t));
    return chm_wrap_add(set->level[segment], chm_high_product(slope, t));
}

static int32_t curve_of(uint64_t x, const chm_parabolas *sets, const chm_spectrum_params *p)
{
    uint32_t top = chm_bit_length(x | 1) - 1;
    if (p->curve == CHM_CURVE_LOG)
        return chm_wrap_add((int32_t)(top << CHM_CURVE_LOG_BITS), of_mantissa(sets, x, top));
    if (p->curve == CHM_CURVE_ROOT && x)
        x = (uint64_t)(uint32_t)of_mantissa(sets + top % 2, x, top) << top / 2;
    return chm_saturate32(chm_round_shift((int64_t)x, p->drop & 63));
}

static void spectrum_finish(const batch *b, int32_t *restrict results, const uint64_t *energies)
{
    const chm_spectrum_params *p = b->p;
    const chm_parabolas *sets = b->call->data[CHM_SPECTRUM_CURVE];
    if (p->curve == CHM_CURVE_LOG && b->kernels->finish_logs) {
        b->kernels->finish_logs(results, energies, sets, p);
        return;
    }
    uint64_t bias = chm_joined_words(p->bias), floor = chm_joined_words(p->floor);
    for (size_t i = 0; i < b->count; i++) {
        uint64_t energy = energies[i] + bias > floor ? energies[i] + bias : floor;
        int64_t product = (int64_t)curve_of(energy, sets, p) * p->multiplier;
        results[i] = chm_saturate32(chm_wrap_add64(product, (int64_t)chm_joined_words(p->offset)) >>
                                    (p->shift & 63));
    }
}

static void filter_frames(const batch *b)
{
    const uint32_t *ends = b->call->data[CHM_SPECTRUM_ENDS];
    const chm_filter_term *terms = b->call->data[CHM_SPECTRUM_TERMS];
    void *y = b->call->data[CHM_SPECTRUM_Y];
    uint32_t type = b->call->types[CHM_SPECTRUM_Y], filters = b->p->filters, count = b->count;
    for (uint32_t filter = 0, begin = 0; filter < filters; filter++) {
        uint64_t energies[CHM_SPECTRUM_MAX_GROUP];
        int32_t results[CHM_SPECTRUM_MAX_GROUP];
        uint32_t end = chm_max(begin, chm_min(ends[filter], b->p->terms));
        b->kernels->filter(energies, b->data, terms + begin, end - begin, b->p->points);
        begin = end;
        spectrum_finish(b, results, energies);
        for (size_t i = 0, at = (size_t)b->first * filters + filter; i < count; i++, at += filters)
            chm_put(y, type, at, results[i]);
    }
}

/* The best kernels that take at most `width` frames. */
static const chm_spectrum_kernels *kernels_within(chm_backend backend, uint32_t width)
{
    while (chm_spectrum_kernels_for(backend)->width > width)
        backend = chm_backend_parent(backend);
    return chm_spectrum_kernels_for(backend);
}

static void run_frames(batch b, uint32_t end)
{
    for (; b.first < end; b.first += b.count) {
        b.count = chm_min(b.kernels->width, end - b.first);
        window_frames(&b);
        if (b.p->transformed)
            clear_until(&b, b.p->points + 1);
        else
            transform(&b);
        b.kernels->power(b.data, b.call->data[CHM_SPECTRUM_PAIRS], b.p);
        filter_frames(&b);
    }
}

enum {
    STACK_SLOTS = CHM_HOST ? 6144 : 1
};

CHM_OWN_FRAME static void run_frames_on_stack(batch b, uint32_t end)
{
    _Alignas(64) int32_t data[2 * STACK_SLOTS];
    b.data = data;
    run_frames(b, end);
}

static void run_spectrum(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_spectrum_params *p = call->params;
    batch b = {call, p, kernels_within(call->backend, p->group), call->scratch, first * p->group,
               0};
    uint32_t last = chm_min(end * p->group, p->clips * p->frames);
    /* Scratch that was sized for a narrower processor would leave a host with portable C. */
    if (CHM_HOST && b.kernels->width == 1) {
        uint32_t width = chm_min(STACK_SLOTS / (p->points + 1), 2 * (last - b.first));
        b.kernels = kernels_within(call->backend, chm_max(width, 1));
    }
    if (CHM_HOST && b.kernels->width > p->group)
        run_frames_on_stack(b, last);
    else
        run_frames(b, last);
}

const chimera_op chimera_op_spectrum = {
    .code = CHM_OP_SPECTRUM,
    .outputs = 1,
    .operands = CHM_SPECTRUM_OPERANDS,
    .params_bytes = sizeof(chm_spectrum_params),
    .check = check_spectrum,
    .run = run_spectrum,
};
