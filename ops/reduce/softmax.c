#include "ops/reduce/softmax.h"

#include "ops/core/codes.h"
#include "ops/core/variants.h"
#include "ops/reduce/variants.h"

static uint32_t softmax_lane_rows(const chm_softmax_params *p)
{
    return chm_max(CHM_SOFTMAX_LANE / p->length, 1);
}

CHM_SELDOM static bool check_softmax(const chm_call *call, chm_work *work)
{
    const chm_softmax_params *p = call->params;
    uint32_t count = chm_times(p->rows, p->length);
    if (!count || p->log > 1 || p->extra > 31)
        return false;
    work->lanes = chm_divide_up(p->rows, softmax_lane_rows(p));
    work->scratch_bytes = 4 * chm_min(p->length, CHM_SOFTMAX_SCRATCH_WORDS);
    return chm_holds(call, 0, count) && chm_holds(call, 1, count);
}

/* The largest element has e = 2^30, so the sum is no less unless the row changed under us. */
static uint32_t softmax_reciprocal_of(uint64_t sum)
{
    return (uint32_t)((UINT64_C(1) << 61) / (sum >> 30 ? sum : 1U << 30));
}

void chm_softmax_row(chm_backend backend, int32_t *row, uint32_t length, chm_factor octaves)
{
    int32_t top = INT32_MIN;
    for (uint32_t i = 0; i < length; i++)
        top = row[i] > top ? row[i] : top;
    uint64_t sum = chm_softmax_kernels_for(backend)->exponentials(row, length, top, octaves);
    uint32_t reciprocal = softmax_reciprocal_of(sum);
    for (uint32_t i = 0; i < length; i++)
        row[i] = chm_softmax_share(row[i], reciprocal);
}

/* Leaves in scratch the e of `count` elements from `first`. A longer row computes e twice. */
static uint64_t exponentiate_part(const chm_call *call, uint32_t first, uint32_t count, int32_t top)
{
    const chm_softmax_params *p = call->params;
    const void *x = call->data[1];
    uint32_t type = call->types[1];
    int32_t *e = call->scratch;
    for (uint32_t i = 0; i < count; i++)
        e[i] = chm_get(x, type, first + i);
    return chm_softmax_kernels_for(call->backend)->exponentials(e, count, top, p->octaves);
}

static void write_shares(const chm_call *call, uint32_t first, int32_t top, uint64_t sum)
{
    const chm_softmax_params p = *(const chm_softmax_params *)call->params;
    const int32_t *e = call->scratch;
    void *y = call->data[0];
    uint32_t type = call->types[0];
    uint32_t reciprocal = softmax_reciprocal_of(sum);
    for (uint32_t done = 0; done < p.length; done += CHM_SOFTMAX_SCRATCH_WORDS) {
        uint32_t count = chm_min(p.length - done, CHM_SOFTMAX_SCRATCH_WORDS);
        if (p.length > CHM_SOFTMAX_SCRATCH_WORDS)
            exponentiate_part(call, first + done, count, top);
        for (uint32_t i = 0; i < count; i++)
            chm_put(y, type, first + done + i,
                    p.zero + chm_rescale(chm_softmax_share(e[i], reciprocal), p.output));
    }
}

static void write_logarithms(const chm_call *call, uint32_t first, int32_t top, uint64_t sum)
{
    const chm_softmax_params *p = call->params;
    int64_t base = chm_rescale((int32_t)(chm_octaves(sum) - (30U << CHM_OCTAVE_BITS)), p->output);
    for (uint32_t i = first; i < first + p->length; i++) {
        int64_t below = (uint32_t)top - (uint32_t)chm_get(call->data[1], call->types[1], i);
        below = chm_round_shift(below * p->linear.multiplier, p->linear.shift & 63);
        uint64_t fall = (uint64_t)chm_round_shift(chm_wrap_add64(below, base), p->extra);
        chm_put(call->data[0], call->types[0], i, (int64_t)((uint64_t)p->zero - fall));
    }
}

#if CHM_HOST
enum {
    SOFTMAX_SHORT_ROW = 16, /* is not worth the calls */
    SOFTMAX_HELD_WORDS = 8192
};

/* Whether y can be had from p by narrowing. */
static bool find_narrowing(const chm_call *call, chm_narrowing *rule)
{
    const chm_softmax_params *p = call->params;
    uint32_t size = chm_type_size(call->types[0]);
    if (size == 4 ? p->zero != 0 : p->zero != (int16_t)p->zero)
        return false;
    int32_t high = call->types[0] == CHIMERA_UINT8 ? UINT8_MAX : INT32_MAX >> (32 - 8 * size);
    int32_t low = call->types[0] == CHIMERA_UINT8 ? 0 : -high - 1;
    *rule = (chm_narrowing){p->output, low - p->zero, high - p->zero, p->zero};
    return true;
}

/* Returns how many elements from `at` it puts in `words`. */
static uint32_t hold_part(const chm_call *call, int32_t *words, uint32_t at, uint32_t end)
{
    uint32_t count = chm_min(end - at, SOFTMAX_HELD_WORDS), type = call->types[1];
    chm_words_kernels_for(call->backend)
        ->widen(words, (const uint8_t *)call->data[1] + at * chm_type_size(type), type, count,
                (chm_widening){0, 0});
    return count;
}

/* A row by vector kernels throughout. The stack holds most rows whole, so that e is found once. */
CHM_OWN_FRAME static void run_long_row(const chm_call *call, uint32_t start,
                                       const chm_narrowing *rule)
{
    const chm_softmax_params *p = call->params;
    const chm_softmax_kernels *kernels = chm_softmax_kernels_for(call->backend);
    _Alignas(64) int32_t words[SOFTMAX_HELD_WORDS];
    uint32_t end = start + p->length, count = 0;
    bool whole = p->length <= SOFTMAX_HELD_WORDS;
    int32_t top = INT32_MIN;
    for (uint32_t at = start; at < end; at += count) {
        count = hold_part(call, words, at, end);
        int32_t largest = chm_reduce_kernels_for(call->backend)->extreme(words, count, 0);
        top = largest > top ? largest : top;
    }
    uint64_t sum = 0;
    for (uint32_t at = start; at < end; at += count) {
        count = whole ? count : hold_part(call, words, at, end);
        sum += kernels->exponentials(words, count, top, p->octaves);
    }
    if (p->log) {
        write_logarithms(call, start, top, sum);
        return;
    }
    uint32_t reciprocal = softmax_reciprocal_of(sum);
    for (uint32_t at = start; at < end; at += count) {
        if (!whole) {
            count = hold_part(call, words, at, end);
            kernels->exponentials(words, count, top, p->octaves);
        }
        if (kernels->shares)
            kernels->shares(words, count, reciprocal);
        for (size_t i = 0; !kernels->shares && i < count; i++)
            words[i] = chm_softmax_share(words[i], reciprocal);
        chm_store_words(call, at, count, rule, words);
    }
}
#endif

static void run_softmax(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_softmax_params *p = call->params;
    uint32_t end_row = chm_min(end * softmax_lane_rows(p), p->rows);
    for (uint32_t row = first * softmax_lane_rows(p); row < end_row; row++) {
        uint32_t start = row * p->length;
#if CHM_HOST
        chm_narrowing rule;
        if (call->backend != CHM_PORTABLE && p->length > SOFTMAX_SHORT_ROW &&
            find_narrowing(call, &rule)) {
            run_long_row(call, start, &rule);
            continue;
        }
#endif
        int32_t top = INT32_MIN;
        for (uint32_t i = 0; i < p->length; i++) {
            int32_t x = chm_get(call->data[1], call->types[1], start + i);
            top = x > top ? x : top;
        }
        uint64_t sum = 0;
        for (uint32_t done = 0; done < p->length; done += CHM_SOFTMAX_SCRATCH_WORDS)
            sum += exponentiate_part(call, start + done,
                                     chm_min(p->length - done, CHM_SOFTMAX_SCRATCH_WORDS), top);
        if (p->log)
            write_logarithms(call, start, top, sum);
        else
            write_shares(call, start, top, sum);
    }
}

const chimera_op chimera_op_softmax = {
    .code = CHM_OP_SOFTMAX,
    .outputs = 1,
    .operands = 2,
    .params_bytes = sizeof(chm_softmax_params),
    .check = check_softmax,
    .run = run_softmax,
};
