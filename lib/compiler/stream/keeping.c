#include "lib/compiler/stream/keeping.h"

enum {
    MOST_CHOICES = 64, /* of where to stop keeping */
    BYTE_WORK = 4 /* MACs that a byte of state is worth: it takes RAM and flash, and is moved */
};

typedef struct choice {
    chm_keeping keeping;
    chm_sliding_cost cost;
} choice;

static double price_of(const choice *c)
{
    return c->cost.work + BYTE_WORK * c->cost.state_bytes;
}

static choice choice_of(const chm_motions *m, int64_t chunk, size_t early, size_t reused)
{
    const chm_keeping keeping = {early, reused};
    return (choice){keeping, chm_cost_of_sliding(m, chunk, keeping)};
}

/* Lists one for each place to stop reusing, and returns how many. */
static size_t list_choices(const chm_motions *m, int64_t chunk, choice *choices)
{
    size_t moving = 0, count = 0;
    for (size_t n = 0; n < m->count; n++)
        if (chm_track_of(m, m->scans[n].node->outputs[0])->motion == CHM_MOVING)
            moving = n + 1;
    const size_t stride = moving / (MOST_CHOICES - 1) + 1;
    choice best = choice_of(m, chunk, moving, moving);
    for (size_t early = 0; early < moving; early += stride) {
        const choice other = choice_of(m, chunk, early, moving);
        best = price_of(&other) < price_of(&best) ? other : best;
    }
    choices[count++] = best;
    for (size_t reused = 0; reused < moving; reused += stride) {
        const choice alike = choice_of(m, chunk, best.keeping.early, reused);
        const choice early = choice_of(m, chunk, reused, reused);
        choices[count++] = price_of(&early) < price_of(&alike) ? early : alike;
    }
    return count;
}

/* The cheapest with at most so much state, or NULL. */
static const choice *cheapest(const choice *choices, size_t count, double state_bytes)
{
    const choice *best = NULL;
    for (const choice *c = choices; c < choices + count; c++)
        if (c->cost.state_bytes <= state_bytes && (!best || price_of(c) < price_of(best)))
            best = c;
    return best;
}

bool chm_choose_keeping(const chm_motions *m, int64_t chunk, size_t thrift, chm_keeping *keeping)
{
    choice choices[MOST_CHOICES + 1];
    const size_t count = list_choices(m, chunk, choices);
    const choice *chosen = cheapest(choices, count, INFINITY);
    for (; chosen && thrift > 0; thrift--)
        chosen = cheapest(choices, count, chosen->cost.state_bytes * 0.9 - 1);
    if (chosen)
        *keeping = chosen->keeping;
    return chosen != NULL;
}
