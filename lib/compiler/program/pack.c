/* Blocks are placed one by one, each as low as it fits. Only the order is searched: three obvious
 * ones, then changes to the best so far, drawn from a fixed sequence. */
#include "lib/compiler/program/pack.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_RIVALRIES = 1 << 24,
    SEARCH_EFFORT = 1 << 20,
    MAX_TRIES = 2000
};

typedef struct interval {
    int64_t low; /* both ends are allowed */
    int64_t high;
} interval;

typedef struct rivals {
    chm_allocation **blocks;
    size_t count;
} rivals;

typedef struct packing {
    chm_allocation *blocks;
    size_t count;
    int64_t alignment;
    rivals *rivals; /* of each block: those alive at the same time */
    size_t rivalries;
    interval *barred;
    chm_allocation **best;
    int64_t best_bytes;
} packing;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_birth(const void *a, const void *b)
{
    const chm_allocation *x = *(chm_allocation *const *)a, *y = *(chm_allocation *const *)b;
    return x->first != y->first ? COMPARE(x->first, y->first) : COMPARE(x, y);
}

static int by_birth_reversed(const void *a, const void *b)
{
    return by_birth(b, a);
}

static int by_size(const void *a, const void *b)
{
    const chm_allocation *x = *(chm_allocation *const *)a, *y = *(chm_allocation *const *)b;
    return x->bytes != y->bytes ? COMPARE(y->bytes, x->bytes) : by_birth(b, a);
}

static int by_low(const void *a, const void *b)
{
    return COMPARE(((const interval *)a)->low, ((const interval *)b)->low);
}

static void add_rival(chm_job *job, packing *p, const chm_allocation *block, chm_allocation *rival)
{
    rivals *list = &p->rivals[block - p->blocks];
    list->blocks = chm_grow(job, list->blocks, list->count, sizeof rival);
    list->blocks[list->count++] = rival;
    p->rivalries++;
}

static bool find_rivals(chm_job *job, packing *p, chm_allocation **order)
{
    qsort(order, p->count, sizeof *order, by_birth);
    for (size_t i = 0; i < p->count && p->rivalries < MAX_RIVALRIES; i++) {
        for (size_t j = i + 1; j < p->count && order[j]->first <= order[i]->last; j++) {
            add_rival(job, p, order[i], order[j]);
            add_rival(job, p, order[j], order[i]);
        }
    }
    return p->rivalries < MAX_RIVALRIES;
}

static int64_t aligned(const packing *p, int64_t offset)
{
    return (offset + p->alignment - 1) / p->alignment * p->alignment;
}

/* The offsets between which `block` may not start, given where `rival` is. */
static interval barred_by(const chm_allocation *block, const chm_allocation *rival)
{
    interval barred = {rival->offset - block->bytes, rival->offset + rival->bytes};
    if (block->leader == rival && block->lag < block->bytes)
        barred.low = rival->offset - block->lag;
    if (rival->leader == block && rival->lag < rival->bytes)
        barred.high = rival->offset + rival->lag;
    return barred;
}

static int64_t lowest_offset(packing *p, const chm_allocation *block)
{
    const rivals *list = &p->rivals[block - p->blocks];
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->blocks[i]->offset >= 0)
            p->barred[count++] = barred_by(block, list->blocks[i]);
    qsort(p->barred, count, sizeof *p->barred, by_low);
    int64_t offset = 0;
    for (size_t i = 0; i < count && offset > p->barred[i].low; i++)
        if (offset < p->barred[i].high)
            offset = aligned(p, p->barred[i].high);
    return offset;
}

/* Places the blocks in this order, keeps the order unless it is worse than the best, and returns
 * the position in it of the block that ends highest. */
static size_t try_order(packing *p, chm_allocation *const *order)
{
    int64_t top = 0;
    size_t highest = 0;
    for (size_t i = 0; i < p->count; i++)
        order[i]->offset = -1;
    for (size_t i = 0; i < p->count; i++) {
        order[i]->offset = lowest_offset(p, order[i]);
        if (order[i]->offset + order[i]->bytes > top) {
            top = order[i]->offset + order[i]->bytes;
            highest = i;
        }
    }
    if (top <= p->best_bytes) {
        p->best_bytes = top;
        memmove(p->best, order, p->count * sizeof *order);
    }
    return highest;
}

static size_t draw(uint32_t *state, size_t choices)
{
    *state = *state * 1664525U + 1013904223U;
    return (size_t)((uint64_t)*state * choices >> 32);
}

static void promote(chm_allocation **order, size_t from, size_t to)
{
    chm_allocation *block = order[from];
    memmove(order + to + 1, order + to, (from - to) * sizeof *order);
    order[to] = block;
}

/* Gives the block on top an earlier turn, a few times over, and starts again from the best. */
static void improve(packing *p, chm_allocation **order, int64_t bound)
{
    uint32_t state = 1;
    size_t tries = SEARCH_EFFORT / (p->rivalries + p->count);
    for (size_t i = 0; i < tries && i < MAX_TRIES && p->best_bytes > bound; i++) {
        if (i % 8 == 0)
            memcpy(order, p->best, p->count * sizeof *order);
        size_t highest = try_order(p, order);
        size_t from = i % 8 == 7 || highest == 0 ? draw(&state, p->count) : highest;
        promote(order, from, draw(&state, from));
    }
}

static int64_t stack_up(const packing *p)
{
    int64_t top = 0;
    for (size_t i = 0; i < p->count; i++) {
        p->blocks[i].offset = aligned(p, top);
        top = p->blocks[i].offset + p->blocks[i].bytes;
    }
    return top;
}

int64_t chm_pack(chm_job *job, chm_allocation *blocks, size_t count, int64_t alignment,
                 int64_t bound)
{
    static int (*const orders[])(const void *, const void *) = {by_birth, by_birth_reversed,
                                                                by_size};
    chm_job *work = chm_job_child(job);
    packing p = {.blocks = blocks, .count = count, .alignment = alignment, .best_bytes = INT64_MAX};
    p.rivals = chm_alloc(work, count, sizeof *p.rivals);
    p.barred = chm_alloc(work, count, sizeof *p.barred);
    p.best = chm_alloc(work, count, sizeof *p.best);
    chm_allocation **order = chm_alloc(work, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = &blocks[i];
    /* With thousands of blocks alive at once, there is little to share and no time to look. */
    if (count && find_rivals(work, &p, order)) {
        for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
            qsort(order, count, sizeof *order, orders[i]);
            try_order(&p, order);
        }
        improve(&p, order, bound);
        try_order(&p, p.best);
    } else {
        p.best_bytes = stack_up(&p);
    }
    chm_job_free(work);
    return p.best_bytes;
}
