/* Small cases, worked from the formulas of docs/cost-model.md with round constants. */
#include "chimera/builder.h"
#include "lib/compiler/ir/ir.h"
#include "ops/attention/heads.h"
#include "ops/core/codes.h"
#include "ops/recurrent/recurrent.h"
#include "test/cost/estimates.h"

/* An instruction takes 2 cycles, a byte in the array 1, and a dot product 1 more than its terms.
 * The OCM's 8 bytes take 3 cycles. External memory reads 4 bytes or writes 2 in 2 cycles. */
static const chm_calibration round_constants = {200, 400, 100, 300, 200};

static chimera_hardware four_pes(void)
{
    chimera_hardware h = default_hardware();
    h.array_rows = h.array_columns = 2;
    h.macs_per_pe = 4;
    h.ocm_bytes_per_cycle = 8;
    h.read_bytes_per_second = 4000000000;
    h.write_bytes_per_second = 2000000000;
    return h;
}

static chimera_cost cost_on(const chm_header *blob, chimera_hardware hardware)
{
    estimate e = estimate_with(blob, hardware, &round_constants);
    cr_assert_eq(e.status, CHIMERA_OK);
    return e.run;
}

static void expect_cycles(chimera_cost cost, uint64_t compute, uint64_t data_array, uint64_t mac,
                          uint64_t data_ocm, uint64_t data_external)
{
    const uint64_t expected[] = {compute, data_array, mac, data_ocm, data_external};
    const uint64_t actual[] = {cost.compute, cost.data_array, cost.mac, cost.data_ocm,
                               cost.data_external};
    for (int i = 0; i < 5; i++)
        cr_expect_eq(actual[i], expected[i], "category %d is %llu, not %llu", i,
                     (unsigned long long)actual[i], (unsigned long long)expected[i]);
    cr_expect_eq(cost.total, compute + data_array + mac + data_ocm + data_external);
}

/* 6 rows on 4 PEs are 2 tiles, so a PE has 16 cells. The weights are 128 bytes and 9 more for each
 * of 8 filters: 200. The OCM moves them twice, and 96 + 48 bytes of tensors: 544. */
Test(by_hand, a_dense_layer)
{
    chimera_cost cost = cost_on(dense_blob(6, 16, 8), four_pes());
    expect_cycles(cost, 16 * 6 * 2, 2 * 16 + 16, 16 * (16 / 4 + 1), 544 / 8 * 3, 200 / 4 * 2);
    cr_expect_eq(cost.loaded_bytes, 200 + 96);
    cr_expect_eq(cost.stored_bytes, 48);
    cr_expect_eq(cost.ocm_bytes, 200);
    cr_expect_eq(cost.lrm_bytes, 128 + 4 + 16);
    cr_expect_eq(cost.macs, 768);
    cr_expect_eq(cost.mac_utilisation_ppm, 76923); /* 768 of 624 * 16 */
    cr_expect_eq(cost.runs_per_1000_seconds, 1602564102);
}

Test(by_hand, only_the_transfer_that_outlasts_the_work_is_waited_for)
{
    chimera_hardware h = four_pes();
    h.write_bytes_per_second = 100000000; /* 48 bytes take 960 cycles, beside the array's 524 */
    expect_cycles(cost_on(dense_blob(6, 16, 8), h), 192, 48, 80, 204, 100 + 960 - 524);
}

Test(by_hand, a_narrow_port_limits_the_bandwidth)
{
    chimera_hardware h = four_pes();
    h.axi_bits = 8;
    cr_expect_eq(cost_on(dense_blob(6, 16, 8), h).data_external, 200 * 2);
}

/* With room for 8 of a row's 16 bytes, each of 48 sums goes to the OCM and back once. */
Test(by_hand, a_small_lrm_cuts_rows_into_parts)
{
    chimera_hardware h = four_pes();
    h.lrm_bytes = 128 + 4 + 8;
    chimera_cost cost = cost_on(dense_blob(6, 16, 8), h);
    expect_cycles(cost, 192, 48, 16 * (16 / 4 + 2), (544 + 48 * 8) / 8 * 3, 100);
    cr_expect_eq(cost.lrm_bytes, h.lrm_bytes);
}

Test(by_hand, an_lrm_below_the_smallest_tile_is_an_error)
{
    const chm_header *blob = dense_blob(6, 16, 8);
    chimera_hardware h = four_pes();
    h.lrm_bytes = 128 + 4;
    estimate e = estimate_with(blob, h, &round_constants);
    cr_expect_eq(e.status, CHIMERA_DOES_NOT_FIT);
    cr_expect_eq(e.error.node, 0);
    cr_expect_str_eq(e.error.name, chm_text_at(blob, chm_nodes(blob)->name));
    cr_expect_eq(e.error.needed, 128 + 4 + 1);
    h.lrm_bytes++;
    cr_expect_eq(cost_on(blob, h).lrm_bytes, h.lrm_bytes);
}

Test(by_hand, spilled_weights_are_loaded_for_each_tile)
{
    chimera_hardware h = four_pes();
    h.ocm_bytes = 150;
    chimera_cost cost = cost_on(dense_blob(6, 16, 8), h);
    cr_expect_eq(cost.spilled_bytes, 50);
    cr_expect_eq(cost.loaded_bytes, 200 + 96 + 50);
    cr_expect_eq(cost.data_external, 63 * 2); /* 250 bytes */
    cr_expect_eq(cost.ocm_bytes, 150);
    cr_expect_eq(cost.ocm_needed_bytes, 200);
}

Test(by_hand, pes_share_out_a_lone_row)
{
    chimera_cost cost = cost_on(dense_blob(1, 16, 8), four_pes());
    expect_cycles(cost, 2 * 6 * 2, 16 + 2, 2 * (16 / 4 + 1), (200 + 16 + 8) / 8 * 3, 100);
    cr_expect_eq(cost.ocm_needed_bytes, 0);
}

/* 4 pixels, each of 4 filters with 18 weights; 72 + 4 * 9 bytes of weights, 32 in and 16 out. */
Test(by_hand, a_convolution)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_conv conv = {.window = {.size = {3, 3}, .stride = {1, 1}, .dilation = {1, 1}}, .groups = 1};
    chm_tensor *x = int8_input(graph, CHM_SHAPE(1, 4, 4, 2));
    x = chm_convolve(graph, x, random_constant(graph, CHM_SHAPE(4, 3, 3, 2), 1), NULL, &conv);
    expect_cycles(cost_on(int8_blob(graph, x), four_pes()), 4 * 6 * 2, 18 + 4, 4 * (5 + 1), 20 * 3,
                  108 / 4 * 2);
}

static chimera_cost cost_of_call(uint32_t op, const chm_call *call)
{
    chm_demand demand;
    chimera_hardware h = four_pes();
    cr_assert(chm_demand_of(op, call, &demand));
    return chm_time_op(&demand, &(chm_traffic){0}, &h, &round_constants);
}

/* 2 heads of 4 queries are 2 tiles. A query prepares 16 elements, weighs 4 keys and rescales 8
 * values. q, k and v are thirds of one tensor, and the second tile needs a head's 64 bytes again.
 */
Test(by_hand, attention)
{
    chm_heads heads = {.batch = 1, .heads = 2, .queries = 4, .keys = 4, .size = 8, .value_size = 8};
    chm_call call = {.params = &heads,
                     .bytes = {64, 192, 192, 192},
                     .types = {CHIMERA_INT8, CHIMERA_INT8, CHIMERA_INT8, CHIMERA_INT8}};
    expect_cycles(cost_of_call(CHM_OP_ATTENTION, &call), 2 * (16 * 2 + 4 * 24 + 8 * 6) * 2,
                  2 * (8 + 8), 2 * (4 * (16 / 4 + 1) + 8 * (4 / 4 + 1)), (4 * 64 + 64) / 8 * 3, 0);
}

/* A PE has 2 of the 8 units in each of 3 steps. Unpadded, weights and scales are 256 + 128 bytes.
 */
Test(by_hand, an_lstm)
{
    chm_recurrent_params p = {CHM_CELL_LSTM, .time = 3, .batch = 1, .units = 8, .planes = 1};
    chm_call call = {.params = &p,
                     .bytes = {24, 0, 0, 384, 512, 256},
                     .types = {CHIMERA_INT8, 0, 0, CHIMERA_FX32, CHIMERA_INT8, CHIMERA_INT32}};
    expect_cycles(cost_of_call(CHM_OP_RECURRENT, &call), 6 * (4 * 6 + 4 * 24 + 42) * 2,
                  3 * 16 + 6 * (16 + 1), 6 * 4 * (16 / 4 + 1), (24 + 384 + 3 * 384) / 8 * 3, 0);
}

/* y = a + c, where x gives a, a gives b and b gives c. Each has 100 bytes. */
static const chm_header *skip_connection(void)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *chain[4] = {int8_input(graph, CHM_SHAPE(10, 10))};
    for (int i = 1; i < 4; i++)
        chain[i] = as_int8(chm_softmax_along(graph, chain[i - 1], 1, (chm_softmax){0}));
    return int8_blob(graph, chm_combine(graph, CHM_ADD, chain[1], chain[3]));
}

Test(by_hand, tensors_take_room_for_their_lifetimes)
{
    const chm_header *blob = skip_connection();
    cr_assert_eq(blob->nodes.count, 4);
    estimate e = estimate_with(blob, four_pes(), &round_constants);
    const uint64_t alive[] = {100, 200, 300, 200};
    for (size_t i = 0; i < 4; i++)
        cr_expect_eq(e.nodes[i].ocm_bytes, alive[i]);
    cr_expect_eq(e.run.loaded_bytes, 100);
    cr_expect_eq(e.run.stored_bytes, 100);
}

Test(by_hand, the_tensors_that_die_last_spill)
{
    chimera_hardware h = four_pes();
    h.ocm_bytes = 100;
    chimera_cost cost = cost_on(skip_connection(), h);
    cr_expect_eq(cost.spilled_bytes, 200);            /* a and c */
    cr_expect_eq(cost.stored_bytes, 300);             /* those and y */
    cr_expect_eq(cost.loaded_bytes, 100 + 200 + 100); /* x, a twice, and c */
    /* The nodes store a, load a, store c, and load both. */
    cr_expect_eq(cost.data_external, 100 + 50 + 100 + 100);
    h.ocm_bytes = 250;
    cr_expect_eq(cost_on(skip_connection(), h).spilled_bytes, 50);
}

Test(by_hand, state_is_loaded_and_stored_on_each_run)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *last = as_int8(chm_tensor_new(graph, CHM_SHAPE(40)));
    chm_tensor *x = int8_input(graph, CHM_SHAPE(40));
    chm_add_state(graph, (chm_state){last, x, NULL});
    chimera_cost cost = cost_on(int8_blob(graph, chm_combine(graph, CHM_ADD, last, x)), four_pes());
    cr_expect_eq(cost.loaded_bytes, 80);
    cr_expect_eq(cost.stored_bytes, 80);
}

static int accepts(const chimera_call *call)
{
    return call->input_count == 1;
}

static void keep_first(const chimera_call *call, const int32_t *const *inputs, int32_t *output,
                       void *scratch)
{
    (void)scratch;
    chm_memcpy(output, inputs[0], call->output.count * sizeof *output);
}

/* 8 outputs on 4 PEs. Each has 10 MACs of 4 bytes, 3 instructions, and 8 bytes to move. */
Test(by_hand, a_custom_op_costs_what_it_declares)
{
    static const chimera_kernel kernel = {"own", accepts, keep_first};
    static const chimera_custom_spec spec = {
        .kernel = &kernel, .fraction_bits = 16, .parameters = "", .macs = 80, .operations = 24};
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(8));
    chm_node *node = chm_node_new(graph, CHM_CUSTOM, &x, 1);
    node->as.custom = &spec;
    node->bits = 32;
    finished(graph, chm_node_output(graph, node, x->shape));
    const chm_header *blob = sketch_of(graph, CHM_PRECISION_FX32, CHM_TUNE_HOST);
    estimate e = estimate_with(blob, four_pes(), &round_constants);
    cr_assert_eq(e.status, CHIMERA_OK);
    expect_cycles(e.nodes[0], 2 * 3 * 2, 2 * 8, 2 * (40 / 4 + 1), 64 / 8 * 3, 0);
}

Test(by_hand, scaling_is_exact_past_64_bits)
{
    const uint64_t million = 1000000, trillion = million * million;
    cr_expect_eq(chm_count_scaled(trillion, trillion, trillion * 1000), million * 1000);
    cr_expect_eq(chm_count_scaled(trillion, trillion, 3 * trillion), 333333333334);
    cr_expect_eq(chm_count_scaled(trillion, trillion, 7), CHM_COUNTLESS);
    cr_expect_eq(chm_count_scaled(CHM_COUNTLESS, 1, 100), CHM_COUNTLESS);
}
