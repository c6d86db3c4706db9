/* More hardware never costs cycles: it only adds to the tilings that are tried, and each term of a
 * given tiling falls or stays. */
#include "lib/cost/timing.h"

enum {
    PERCENT = 100,
    WORD_BYTES = 4,
    RESERVED_LRM_BYTES = 128 /* room for a PE's 32 registers */
};

typedef struct tiling {
    uint64_t tiles; /* rounds in which each PE takes its share of one row */
    uint64_t cells; /* of one PE, over all tiles */
    uint64_t parts; /* into which the LRM cuts a row */
} tiling;

uint64_t chm_pe_count(const chimera_hardware *h)
{
    return chm_count_product(chm_count_product(h->array_rows, h->array_columns), h->cores);
}

uint64_t chm_least_lrm(const chm_demand *d)
{
    return RESERVED_LRM_BYTES + d->held_bytes + d->grain_bytes;
}

static uint64_t parts_in(const chm_demand *d, uint64_t lrm_bytes)
{
    if (!d->grains || !d->grain_bytes)
        return 1;
    return chm_count_share(d->grains, (lrm_bytes - chm_least_lrm(d)) / d->grain_bytes + 1);
}

static uint64_t mac_cycles(const chm_demand *d, const tiling *t, const chimera_hardware *h,
                           uint32_t dot)
{
    uint64_t cycles = 0;
    for (const chm_dots *kind = d->dots; kind < d->dots + CHM_DOT_KINDS; kind++) {
        uint64_t dots = chm_count_product(t->cells, kind->count);
        uint64_t issued = chm_count_product(dots, chm_count_share(kind->depth, h->macs_per_pe));
        uint64_t overhead = chm_count_scaled(chm_count_product(dots, t->parts), dot, PERCENT);
        cycles = chm_count_sum(cycles, chm_count_sum(issued, overhead));
    }
    return cycles;
}

static uint64_t array_bytes(const chm_demand *d, const tiling *t)
{
    return chm_count_sum(chm_count_product(t->tiles, d->row_bytes),
                         chm_count_product(t->cells, d->cell_bytes));
}

static uint64_t ocm_bytes(const chm_demand *d, const tiling *t)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < CHM_MAX_OPERANDS; i++)
        bytes += d->touched[i];
    uint64_t again = chm_count_product(chm_excess(t->tiles, 1), d->weight_bytes + d->shared_bytes);
    uint64_t cells = chm_count_product(d->passes, chm_count_product(d->rows, d->columns));
    uint64_t carries = chm_count_product(cells, chm_lesser(t->parts - 1, d->carries));
    return chm_count_sum(chm_count_sum(bytes, again),
                         chm_count_product(carries, 2 * d->carried_bytes));
}

/* Loads and stores run side by side. */
static uint64_t transfer_cycles(chm_flow flow, const chimera_hardware *h, uint32_t external)
{
    uint64_t reading = chm_count_scaled(flow.loaded, h->clock_hz, h->read_bytes_per_second);
    uint64_t writing = chm_count_scaled(flow.stored, h->clock_hz, h->write_bytes_per_second);
    uint64_t port = chm_count_scaled(chm_greater(flow.loaded, flow.stored), 8, h->axi_bits);
    return chm_count_scaled(chm_greater(chm_greater(reading, writing), port), external, PERCENT);
}

/* `cost` holds the array's work so far. */
static void add_transfers(chimera_cost *cost, const chm_traffic *traffic, const tiling *t,
                          const chimera_hardware *h, uint32_t external)
{
    chm_flow awaited = traffic->awaited;
    awaited.loaded = chm_count_sum(
        awaited.loaded, chm_count_product(chm_excess(t->tiles, 1), traffic->spilled_weights));
    uint64_t unhidden = chm_excess(transfer_cycles(traffic->streamed, h, external), cost->total);
    cost->data_external = chm_count_sum(transfer_cycles(awaited, h, external), unhidden);
    cost->loaded_bytes = chm_count_sum(awaited.loaded, traffic->streamed.loaded);
    cost->stored_bytes = awaited.stored + traffic->streamed.stored;
}

void chm_add_up(chimera_cost *c)
{
    c->total = chm_count_sum(c->compute + c->data_array + c->mac + c->data_ocm, c->data_external);
}

static chimera_cost time_tiling(const chm_demand *d, const chm_traffic *traffic, const tiling *t,
                                const chimera_hardware *h, const chm_calibration *k)
{
    uint64_t ocm_busy =
        chm_count_share(ocm_bytes(d, t), chm_count_product(h->ocm_bytes_per_cycle, h->cores));
    chimera_cost cost = {
        .compute =
            chm_count_scaled(chm_count_product(t->cells, d->instructions), k->instruction, PERCENT),
        .data_array = chm_count_scaled(array_bytes(d, t), k->word, WORD_BYTES * PERCENT),
        .mac = mac_cycles(d, t, h, k->dot),
        .data_ocm = chm_count_scaled(ocm_busy, k->ocm, PERCENT),
        .lrm_bytes = RESERVED_LRM_BYTES + d->held_bytes +
                     chm_count_share(d->grains, t->parts) * d->grain_bytes,
    };
    chm_add_up(&cost);
    add_transfers(&cost, traffic, t, h, k->external);
    chm_add_up(&cost);
    return cost;
}

chimera_cost chm_time_op(const chm_demand *d, const chm_traffic *traffic, const chimera_hardware *h,
                         const chm_calibration *calibration)
{
    uint64_t pes = chm_pe_count(h);
    tiling t = {.parts = parts_in(d, h->lrm_bytes)};
    chimera_cost best = {.total = UINT64_MAX};
    /* `sharers` PEs share out the columns of each row. */
    for (uint64_t sharers = 1; sharers <= pes; sharers *= 2) {
        t.tiles = chm_count_product(d->passes, chm_count_share(d->rows, pes / sharers));
        t.cells = chm_count_product(t.tiles, chm_count_share(d->columns, sharers));
        chimera_cost cost = time_tiling(d, traffic, &t, h, calibration);
        if (cost.total < best.total)
            best = cost;
        if (sharers >= d->columns)
            break;
    }
    return best;
}
