/* The window before a spectrum's transform, and the filters and curve after it. */
#include "ops/spectrum/spectrum_driver.h"
#include "ops/spectrum/variants.h"

/* ---- Windowing ---- */

static int64_t first_tap(const chm_frames *b, uint32_t frame)
{
    return b->p->start + (int64_t)((b->first + frame) % b->p->frames) * b->p->hop;
}

static uint32_t clip_start(const chm_frames *b, uint32_t frame)
{
    return (b->first + frame) / b->p->frames * b->p->samples;
}

static void window_at_edge(const chm_frames *b, uint32_t frame)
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
static void window_frames(const chm_frames *b)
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

/* ---- Filters and the curve ---- */

static int32_t curve_of(uint64_t x, const chm_parabolas *sets, const chm_spectrum_params *p)
{
    uint32_t top = chm_bit_length(x | 1) - 1;
    if (p->curve == CHM_CURVE_LOG)
        return chm_wrap_add((int32_t)(top << CHM_CURVE_LOG_BITS), chm_parabola_at(sets, x, top));
    if (p->curve == CHM_CURVE_ROOT)
        x = chm_root_curve(sets, x);
    return chm_saturate32(chm_round_shift((int64_t)x, p->drop & 63));
}

static void spectrum_finish(const chm_frames *b, int32_t *restrict results,
                            const uint64_t *energies)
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

static void filter_frames(const chm_frames *b)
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

static void run_frames(chm_frames b, uint32_t end, chm_transform *transform)
{
    for (; b.first < end; b.first += b.count) {
        b.count = chm_min(b.kernels->width, end - b.first);
        window_frames(&b);
        transform(&b);
        filter_frames(&b);
    }
}

enum {
    STACK_SLOTS = CHM_HOST ? 6144 : 1
};

CHM_OWN_FRAME static void run_frames_on_stack(chm_frames b, uint32_t end, chm_transform *transform)
{
    _Alignas(64) int32_t data[2 * STACK_SLOTS];
    b.data = data;
    run_frames(b, end, transform);
}

void chm_run_frames(const chm_call *call, uint32_t first, uint32_t end, chm_transform *transform)
{
    const chm_spectrum_params *p = call->params;
    chm_frames b = {
        call, p, kernels_within(call->backend, p->group), call->scratch, first * p->group, 0};
    uint32_t last = chm_min(end * p->group, p->clips * p->frames);
    /* Scratch that was sized for a narrower processor would leave a host with portable C. */
    if (CHM_HOST && b.kernels->width == 1) {
        uint32_t width =
            chm_min(STACK_SLOTS / chm_max(p->points + 1, p->taps / 2), 2 * (last - b.first));
        b.kernels = kernels_within(call->backend, chm_max(width, 1));
    }
    if (CHM_HOST && b.kernels->width > p->group)
        run_frames_on_stack(b, last, transform);
    else
        run_frames(b, last, transform);
}
