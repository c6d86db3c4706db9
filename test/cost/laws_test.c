/* What must hold of every graph on all hardware. */
#include <math.h>
#include <string.h>

#include "lib/cost/hardware.h"
#include "test/compiler/random_graph.h"
#include "test/cost/estimates.h"
#include "test/support/transformers.h"

enum {
    GRAPHS = 150,
    CONFIGURATIONS = 8,
    TRANSFORMER_EVERY = 25,
    ROOMY_LRM = 1024 /* for the smallest tile of any of these graphs */
};

/* Cheaper than an assertion that passes, of which there would be millions. */
#define LAW(claim) require(claim, #claim, seed)

static void require(bool holds, const char *claim, uint32_t seed)
{
    if (!holds)
        cr_assert_fail("graph %u breaks %s", (unsigned)seed, claim);
}

static const chm_graph *graph_from(uint32_t seed)
{
    if (seed % TRANSFORMER_EVERY)
        return random_graph_from(test_job(), seed).graph;
    int64_t turn = seed / TRANSFORMER_EVERY;
    design d = {1,
                5 + 7 * turn,
                2,
                8,
                .depth = 2,
                .rope = turn % 2 ? ROPE_PAIRS : NO_ROPE,
                .mask = turn % 3 ? NO_MASK : CAUSAL_MASK};
    return transformer(&d, 0);
}

static const chm_header *blob_from(const chm_graph *graph, uint32_t seed, chm_tune tune)
{
    return sketch_of(graph, seed % 4 == 2 ? CHM_PRECISION_FX32 : CHM_PRECISION_INT8, tune);
}

/* Evenly spread over the orders of magnitude. */
static uint64_t between(double low, double high)
{
    return (uint64_t)exp(*random_values(1, log(low), log(high)));
}

static chimera_hardware random_hardware(void)
{
    return (chimera_hardware){
        sizeof(chimera_hardware),
        .array_rows = between(1, 40),
        .array_columns = between(1, 40),
        .cores = between(1, 5),
        .macs_per_pe = between(1, 70),
        .clock_hz = between(1e7, 4e9),
        .lrm_bytes = ROOMY_LRM + between(1, 1e4),
        .ocm_bytes = between(1, 1e5),
        .ocm_bytes_per_cycle = between(1, 1e4),
        .read_bytes_per_second = between(1e6, 1e12),
        .write_bytes_per_second = between(1e6, 1e12),
        .axi_bits = between(1, 2048),
    };
}

static void set_field(chimera_hardware *hardware, size_t field, uint64_t value)
{
    memcpy((char *)hardware + offsetof(chimera_hardware, array_rows) + field * sizeof value, &value,
           sizeof value);
}

static void check_bounds(const chimera_cost *c, const chimera_hardware *h, uint32_t seed)
{
    double cycles = (double)c->total * (1 + 1e-12), seconds = cycles / (double)h->clock_hz;
    double pes = (double)h->array_rows * (double)h->array_columns * (double)h->cores;
    LAW(c->total == c->compute + c->data_array + c->mac + c->data_ocm + c->data_external);
    LAW((double)c->mac * pes * (double)h->macs_per_pe >= (double)c->macs);
    LAW(seconds * (double)h->read_bytes_per_second >= (double)c->loaded_bytes);
    LAW(seconds * (double)h->write_bytes_per_second >= (double)c->stored_bytes);
    LAW(cycles * (double)h->axi_bits >= 8 * (double)chm_greater(c->loaded_bytes, c->stored_bytes));
    LAW(c->ocm_bytes <= h->ocm_bytes && c->ocm_bytes <= c->ocm_needed_bytes);
    LAW(c->lrm_bytes <= h->lrm_bytes);
}

static void check_estimate(const chm_header *blob, const estimate *e, const chimera_hardware *h,
                           uint32_t seed)
{
    uint64_t total = 0, loaded = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        check_bounds(&e->nodes[i], h, seed);
        total += e->nodes[i].total;
        loaded += e->nodes[i].loaded_bytes;
    }
    check_bounds(&e->run, h, seed);
    LAW(total == e->run.total && loaded == e->run.loaded_bytes);
    LAW((e->run.spilled_bytes > 0) == (h->ocm_bytes < e->run.ocm_needed_bytes));
}

/* A faster clock does cost cycles, since external memory then falls behind. */
static void check_upgrades(const chm_header *blob, const estimate *before, chimera_hardware h,
                           uint32_t seed)
{
    for (size_t field = 0; field < CHM_HARDWARE_FIELDS; field++) {
        if (strcmp(chm_field_name(field), "clock_hz") == 0)
            continue;
        chimera_hardware better = h;
        uint64_t value = chm_field_value(&h, field);
        set_field(&better, field, value + between(1, 2 * (double)value));
        estimate after = estimate_of(blob, better);
        for (uint32_t i = 0; i < blob->nodes.count; i++)
            LAW(after.nodes[i].total <= before->nodes[i].total);
        LAW(after.run.ocm_needed_bytes == before->run.ocm_needed_bytes);
        chm_release(after.nodes);
    }
}

Test(laws, figures_add_up_respect_the_bounds_and_never_rise_with_more_hardware)
{
    size_t spilling = 0, runs = 0;
    for (uint32_t seed = 0; seed < GRAPHS; seed++) {
        const chm_header *blob = blob_from(graph_from(seed), seed, CHM_TUNE_HOST);
        for (int i = 0; i < CONFIGURATIONS; i++, runs++) {
            chimera_hardware h = random_hardware();
            h.lrm_bytes = i % 2 ? h.lrm_bytes : 1;
            estimate e = estimate_with(blob, h, &chm_fitted);
            if (e.status == CHIMERA_DOES_NOT_FIT)
                h.lrm_bytes = e.error.needed + between(1, 200) - 1;
            e = estimate_of(blob, h);
            check_estimate(blob, &e, &h, seed);
            check_upgrades(blob, &e, h, seed);
            spilling += e.run.spilled_bytes > 0;
        }
    }
    cr_expect(spilling > runs / 5 && spilling < runs * 4 / 5, "%zu of %zu spill", spilling, runs);
}

Test(laws, the_smallest_ocm_without_spills_is_exact)
{
    for (uint32_t seed = 0; seed < GRAPHS; seed++) {
        const chm_header *blob = blob_from(graph_from(seed), seed, CHM_TUNE_HOST);
        chimera_hardware h = default_hardware();
        chimera_cost roomy = estimate_of(blob, h).run;
        h.ocm_bytes = chm_greater(roomy.ocm_needed_bytes, 2);
        chimera_cost exact = estimate_of(blob, h).run;
        LAW(exact.spilled_bytes == 0 && exact.total == roomy.total);
        h.ocm_bytes--;
        LAW(roomy.ocm_needed_bytes < 2 || estimate_of(blob, h).run.spilled_bytes > 0);
    }
}

Test(laws, tuning_changes_no_figure)
{
    const size_t figure_bytes = offsetof(chimera_cost, extrapolated);
    for (uint32_t seed = 0; seed < GRAPHS; seed++) {
        const chm_graph *graph = graph_from(seed);
        const chm_header *generic = blob_from(graph, seed, CHM_TUNE_GENERIC);
        chimera_hardware h = random_hardware();
        estimate expected = estimate_of(generic, h);
        for (chm_tune tune = CHM_TUNE_X86_64; tune < CHM_TUNE_GENERIC; tune++) {
            const chm_header *tuned = blob_from(graph, seed, tune);
            LAW(tuned->nodes.count == generic->nodes.count);
            estimate actual = estimate_of(tuned, h);
            for (uint32_t i = 0; i < tuned->nodes.count; i++)
                LAW(memcmp(&actual.nodes[i], &expected.nodes[i], figure_bytes) == 0);
        }
    }
}

/* A count that wrapped would break a bound. */
Test(laws, extreme_hardware_gives_a_true_figure_or_an_error)
{
    const chm_header *blob = dense_blob(300, 200, 100);
    size_t refused = 0;
    for (uint32_t seed = 0; seed < 1U << CHM_HARDWARE_FIELDS; seed++) {
        chimera_hardware h = default_hardware();
        for (size_t field = 0; field < CHM_HARDWARE_FIELDS; field++)
            set_field(&h, field, seed >> field & 1 ? CHIMERA_HARDWARE_MAX : 1);
        h.lrm_bytes = chm_greater(h.lrm_bytes, ROOMY_LRM);
        estimate e = estimate_with(blob, h, &chm_fitted);
        if (e.status == CHIMERA_OK) {
            check_estimate(blob, &e, &h, seed);
            continue;
        }
        LAW(e.status == CHIMERA_DOES_NOT_FIT && e.error.needed == 0);
        LAW(h.clock_hz > chm_lesser(h.read_bytes_per_second, h.write_bytes_per_second));
        refused++;
    }
    cr_expect_eq(refused, (1U << CHM_HARDWARE_FIELDS) * 3 / 8);
}

/* Each word of the records and params in turn, behind a checksum that is right. */
Test(laws, damaged_blobs_are_refused_or_keep_the_sums)
{
    static const uint32_t words[] = {0, 1, 0x3FFFFFFF, 0xFFFFFFFF};
    size_t accepted = 0, refused = 0;
    for (uint32_t seed = 1; seed <= 12; seed++) {
        const chm_header *sound = blob_from(graph_from(seed), seed, CHM_TUNE_HOST);
        chm_header *blob = chm_duplicate(test_job(), sound, sound->blob_bytes, 1);
        for (size_t i = 0, count = chm_min(sound->blob_bytes, 8192) / 4; i < 2 * count; i++) {
            size_t at = CHM_CHECKED_FROM + i / 2 * 4 % (sound->blob_bytes - CHM_CHECKED_FROM);
            memcpy(blob, sound, sound->blob_bytes);
            memcpy((char *)blob + at, &words[(i + seed) % 4], sizeof *words);
            blob->checksum =
                chm_checksum(chm_at(blob, CHM_CHECKED_FROM), blob->blob_bytes - CHM_CHECKED_FROM);
            estimate e = estimate_with(blob, default_hardware(), &chm_fitted);
            const chimera_cost *c = &e.run;
            LAW(c->total == c->compute + c->data_array + c->mac + c->data_ocm + c->data_external);
            accepted += e.status == CHIMERA_OK;
            refused += e.status != CHIMERA_OK;
            chm_release(e.nodes);
        }
    }
    cr_expect(accepted > 1000 && refused > 1000);
}

/* Strips trade room in the OCM for more trips of the weights through it. */
Test(laws, strips_need_less_ocm_and_no_fewer_cycles)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(4096, 16));
    x = chm_dense(graph, x, random_constant(graph, CHM_SHAPE(256, 16), 0.2), NULL);
    x = chm_apply(graph, x, (chm_unary){CHM_CLIP, 0, 6});
    finished(graph, chm_dense(graph, x, random_constant(graph, CHM_SHAPE(16, 256), 0.2), NULL));
    chm_compile_options options = {.shapes_only = true, .precision = CHM_PRECISION_INT8};
    chimera_cost whole = estimate_of(chm_compile(graph, &options).blob, default_hardware()).run;
    options.max_arena = 100000;
    chimera_cost strips = estimate_of(chm_compile(graph, &options).blob, default_hardware()).run;
    cr_expect_gt(whole.ocm_needed_bytes, 4096 * 256);
    cr_expect_lt(strips.ocm_needed_bytes, 4096 * 256 / 2);
    cr_expect_geq(strips.mac, whole.mac);
    cr_expect_geq(strips.macs, whole.macs);
    cr_expect_gt(strips.loaded_bytes, whole.loaded_bytes);
    cr_expect_eq(strips.source_macs, whole.source_macs);
}
