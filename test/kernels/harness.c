#include "test/kernels/harness.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, bytes) ((void)(at), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(at, bytes) ((void)(at), (void)(bytes))
#endif

enum {
    POOL_BYTES = 1536 << 10,
    GUARD_BYTES = 128,
    GUARD = 0xA5
};

static _Alignas(64) uint8_t pool[POOL_BYTES];

struct trial {
    uint32_t random;
    bool typical;
    bool extreme;
    bool too_large;
    size_t used;
    uint32_t units;
    uint32_t overlapped; /* the operand that output 0 may overwrite, or 0 */
    uint32_t lag;
    chm_call call;
    chm_work work;
};

static uint32_t next_random(trial *t)
{
    uint32_t x = t->random += 0x9E3779B9U;
    x = (x ^ x >> 16) * 0x21F0AAADU;
    x = (x ^ x >> 15) * 0x735A2D97U;
    return x ^ x >> 15;
}

int32_t draw_between(trial *t, int32_t low, int32_t high)
{
    uint64_t choices = (uint64_t)((int64_t)high - low) + 1;
    return (int32_t)(low + (int64_t)(next_random(t) * choices >> 32));
}

bool draw_one_in(trial *t, int32_t n)
{
    return draw_between(t, 1, n) == 1;
}

/* Zeroed memory between guards. ASan turns even a read of a guard into an error. */
static void *take(trial *t, size_t bytes, size_t alignment)
{
    size_t skew = t->typical ? 0 : alignment * (size_t)draw_between(t, 0, 3);
    size_t start = (t->used + GUARD_BYTES + 63) / 64 * 64 + skew;
    if (start + bytes + GUARD_BYTES > POOL_BYTES) {
        t->too_large = true;
        ASAN_UNPOISON_MEMORY_REGION(pool, POOL_BYTES);
        return pool;
    }
    ASAN_UNPOISON_MEMORY_REGION(pool + start - GUARD_BYTES, bytes + 2 * (size_t)GUARD_BYTES);
    chm_memset(pool + start - GUARD_BYTES, GUARD, bytes + 2 * (size_t)GUARD_BYTES);
    chm_memset(pool + start, 0, bytes);
    ASAN_POISON_MEMORY_REGION(pool + start - GUARD_BYTES, GUARD_BYTES);
    ASAN_POISON_MEMORY_REGION(pool + start + bytes, GUARD_BYTES);
    t->used = start + bytes + GUARD_BYTES;
    return pool + start;
}

static bool guards_intact(const uint8_t *data, size_t bytes)
{
    ASAN_UNPOISON_MEMORY_REGION(data - GUARD_BYTES, bytes + 2 * (size_t)GUARD_BYTES);
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if ((data - GUARD_BYTES)[i] != GUARD || data[bytes + i] != GUARD)
            return false;
    return true;
}

void *draw_params(trial *t, size_t bytes)
{
    void *params = take(t, bytes, 4);
    t->call.params = params;
    t->call.params_bytes = (uint32_t)bytes;
    return params;
}

void *draw_operand(trial *t, uint32_t index, chimera_type type, size_t count)
{
    uint32_t size = chm_type_size(type);
    void *data = take(t, count * size, size);
    /* Extreme operands are all lowest, all highest, or a mixture. */
    int32_t mixture = draw_between(t, 0, 2);
    for (size_t i = 0; i < count && !t->too_large; i++) {
        int32_t value = (int32_t)next_random(t) >> (32 - 8 * size);
        if (t->extreme)
            value = mixture == 0 || (mixture == 1 && value < 0) ? INT32_MIN : INT32_MAX;
        chm_put(data, type, i, type == CHIMERA_UINT8 ? (int64_t)value + 128 : value);
    }
    t->call.data[index] = data;
    t->call.bytes[index] = (uint32_t)(count * size);
    t->call.types[index] = (uint8_t)type;
    return data;
}

/* The borders are on either side of the size at which a pair of AVX2's byte products saturates. */
void calm_operand(trial *t, uint32_t index, bool rectified, uint32_t rarity)
{
    int8_t *x = t->call.data[index];
    for (size_t i = 0; i + 1 < t->call.bytes[index] && !t->too_large; i += 2) {
        if (draw_one_in(t, rarity))
            continue;
        bool borders = draw_one_in(t, rarity);
        int32_t border = rectified ? 0 : draw_one_in(t, 2) ? 64 : -65;
        for (size_t k = i; k < i + 2; k++)
            x[k] = (int8_t)(borders ? border + draw_between(t, 0, 1) : x[k] / 4 - 96 * rectified);
    }
}

void draw_trailing(trial *t, uint32_t operand, uint32_t lag)
{
    t->overlapped = operand;
    t->lag = (lag + 3) & ~3U;
}

void draw_in_place(trial *t, uint32_t operand)
{
    const chm_call *call = &t->call;
    if (call->bytes[0] == call->bytes[operand] &&
        chm_type_size(call->types[0]) == chm_type_size(call->types[operand]))
        draw_trailing(t, operand, 0);
}

void draw_work(trial *t, uint32_t units)
{
    t->units = units;
}

static const char *begin(trial *t, const subject *s, uint32_t seed, bool typical)
{
    ASAN_UNPOISON_MEMORY_REGION(pool, POOL_BYTES);
    *t = (trial){.random = seed * 0x85EBCA6BU, .typical = typical, .work = {1, 1, 0}};
    t->extreme = !typical && draw_one_in(t, 4);
    s->draw(t, typical);
    if (t->too_large)
        return "the node does not fit the harness";
    if (t->call.params_bytes < s->op->params_bytes || !s->op->check(&t->call, &t->work))
        return "the op refuses the node";
    return NULL;
}

/* A call with its own outputs, starting as drawn, and noisy scratch. */
static chm_call fresh_call(trial *t, const subject *s, chm_backend backend)
{
    chm_call call = t->call;
    call.backend = backend;
    for (uint32_t i = 0; i < s->op->outputs; i++) {
        call.data[i] = take(t, call.bytes[i], chm_type_size(call.types[i]));
        if (call.bytes[i] && !t->too_large)
            chm_memcpy(call.data[i], t->call.data[i], call.bytes[i]);
    }
    call.scratch = take(t, t->work.scratch_bytes, 16);
    for (uint32_t i = 0; i < t->work.scratch_bytes && !t->too_large; i++)
        ((uint8_t *)call.scratch)[i] = (uint8_t)next_random(t);
    return call;
}

/* Last lane first, and one slice at a time, as threads and the hook might. */
static void run_sliced(const trial *t, const subject *s, const chm_call *call)
{
    for (uint32_t lane = t->work.lanes; lane-- > 0;)
        for (uint32_t slice = lane * t->work.steps; slice < (lane + 1) * t->work.steps; slice++)
            s->op->run(call, slice, slice + 1);
}

static const char *compare(const trial *t, const subject *s, const chm_call *a, const chm_call *b)
{
    for (uint32_t i = 0; i < s->op->outputs; i++) {
        if (!guards_intact(a->data[i], a->bytes[i]))
            return "wrote outside an output";
        for (uint32_t at = 0; at < a->bytes[i]; at++)
            if (((const uint8_t *)a->data[i])[at] != ((const uint8_t *)b->data[i])[at])
                return "differs from portable C";
    }
    return guards_intact(a->scratch, t->work.scratch_bytes) ? NULL : "wrote outside its scratch";
}

static const char *check_backend(trial *t, const subject *s, const chm_call *expected,
                                 chm_backend backend, bool sliced)
{
    size_t mark = t->used;
    chm_call call = fresh_call(t, s, backend);
    if (t->too_large)
        return "the node does not fit the harness";
    if (sliced)
        run_sliced(t, s, &call);
    else
        s->op->run(&call, 0, t->work.lanes * t->work.steps);
    const char *fault = compare(t, s, &call, expected);
    ASAN_UNPOISON_MEMORY_REGION(pool + mark, t->used - mark);
    t->used = mark;
    return fault;
}

/* Slices in order, in random runs, with the output written over an input. */
static const char *check_overlap(trial *t, const subject *s, const chm_call *expected,
                                 chm_backend backend)
{
    size_t mark = t->used;
    chm_call call = fresh_call(t, s, backend);
    uint32_t bytes = chm_max(call.bytes[0], t->lag + call.bytes[t->overlapped]);
    uint8_t *output = call.data[0], *both = take(t, bytes, 4);
    if (t->too_large)
        return "the node does not fit the harness";
    call.data[0] = both;
    call.data[t->overlapped] =
        chm_memcpy(both + t->lag, call.data[t->overlapped], call.bytes[t->overlapped]);
    bool whole = draw_one_in(t, 2);
    for (uint32_t done = 0, slices = t->work.lanes * t->work.steps, end; done < slices;
         done = end) {
        end = whole ? slices : (uint32_t)draw_between(t, (int32_t)done + 1, (int32_t)slices);
        s->op->run(&call, done, end);
    }
    call.data[0] = chm_memcpy(output, both, call.bytes[0]);
    bool sound = guards_intact(both, bytes) && !compare(t, s, &call, expected);
    ASAN_UNPOISON_MEMORY_REGION(pool + mark, t->used - mark);
    t->used = mark;
    return sound ? NULL : "differs when its output overlaps an input";
}

const char *harness_check(const subject *s, uint32_t seed, chm_backend *culprit)
{
    static unsigned available; /* asking the processor is slow in a virtual machine */
    if (!available)
        available = chm_available_backends();
    trial t;
    *culprit = CHM_PORTABLE;
    const char *fault = begin(&t, s, seed, false);
    if (fault)
        return fault;
    chm_call expected = fresh_call(&t, s, CHM_PORTABLE);
    if (t.too_large)
        return "the node does not fit the harness";
    s->op->run(&expected, 0, t.work.lanes * t.work.steps);
    fault = compare(&t, s, &expected, &expected);
    for (int backend = 0; !fault && backend < CHM_BACKENDS; backend++) {
        if (!(available >> backend & 1))
            continue;
        *culprit = (chm_backend)backend;
        fault = check_backend(&t, s, &expected, *culprit, true);
        if (!fault && backend != CHM_PORTABLE)
            fault = check_backend(&t, s, &expected, *culprit, false);
        if (!fault && t.overlapped)
            fault = check_overlap(&t, s, &expected, *culprit);
    }
    return fault;
}

uint64_t harness_time(const subject *s, chm_backend backend, uint64_t (*clock)(void),
                      uint32_t repeats, uint32_t *units)
{
    trial t;
    *units = 0;
    if (begin(&t, s, 1, true))
        return 0;
    chm_call call = fresh_call(&t, s, backend);
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < repeats && !t.too_large; i++) {
        uint64_t start = clock();
        s->op->run(&call, 0, t.work.lanes * t.work.steps);
        uint64_t taken = clock() - start;
        least = taken < least ? taken : least;
        *units = t.units;
    }
    return least;
}
