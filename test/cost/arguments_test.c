/* The public calls, used well and badly. */
#include "ops/all.h"
#include "test/cost/estimates.h"

static chimera_error error;
static _Alignas(CHIMERA_ALIGNMENT) uint8_t workspace[1024];

static chimera_status call(const chm_header *blob, const chimera_hardware *hardware,
                           chimera_cost *cost)
{
    chimera_cost_options options = {.size = sizeof options, .error = &error};
    return chimera_estimate(blob, blob->blob_bytes, workspace, sizeof workspace, hardware, &options,
                            cost);
}

Test(arguments, targets_have_names)
{
    chimera_hardware h = {.size = sizeof h};
    cr_expect_eq(chimera_target("QC-U", &h), CHIMERA_OK);
    cr_expect_eq(h.array_rows * h.array_columns, 1024);
    cr_expect_eq(chimera_target("QC-X", &h), CHIMERA_BAD_ARGUMENT);
    cr_expect_eq(chimera_target(NULL, &h), CHIMERA_BAD_ARGUMENT);
    cr_expect_eq(chimera_target("QC-N", &(chimera_hardware){0}), CHIMERA_BAD_ARGUMENT);
}

Test(arguments, a_bad_figure_is_named)
{
    const chm_header *blob = dense_blob(2, 4, 4);
    chimera_cost cost = {.size = sizeof cost};
    chimera_hardware h = default_hardware();
    h.axi_bits = 0;
    cr_expect_eq(call(blob, &h, &cost), CHIMERA_BAD_ARGUMENT);
    cr_expect_str_eq(error.name, "axi_bits");
    h.cores = (uint64_t)-2;
    cr_expect_eq(call(blob, &h, &cost), CHIMERA_BAD_ARGUMENT);
    cr_expect_str_eq(error.name, "cores");
    cr_expect_eq(call(blob, NULL, &cost), CHIMERA_BAD_ARGUMENT);
    cr_expect_str_eq(error.name, "hardware");
    h = default_hardware();
    cr_expect_eq(call(blob, &h, &(chimera_cost){0}), CHIMERA_BAD_ARGUMENT);
    cr_expect_str_eq(error.name, "cost");
}

Test(arguments, structs_of_a_later_release_work_unless_they_ask_for_more)
{
    const chm_header *blob = dense_blob(2, 4, 4);
    struct {
        chimera_hardware known;
        uint64_t later;
    } hardware = {{.size = sizeof hardware}, 7};
    struct {
        chimera_cost known;
        uint64_t later;
    } cost = {{.size = sizeof cost}, 7};
    cr_assert_eq(chimera_target("QC-N", &hardware.known), CHIMERA_OK);
    cr_expect_eq(call(blob, &hardware.known, &cost.known), CHIMERA_OK);
    cr_expect(cost.known.total > 0 && cost.known.extrapolated && cost.later == 0);
    hardware.later = 1;
    cr_expect_eq(call(blob, &hardware.known, &cost.known), CHIMERA_BAD_ARGUMENT);
}

Test(arguments, the_workspace_and_the_blob_are_checked)
{
    const chm_header *blob = dense_blob(2, 4, 4);
    chimera_hardware h = default_hardware();
    chimera_cost cost = {.size = sizeof cost};
    size_t bytes = blob->blob_bytes, size;
    cr_assert_eq(chimera_estimate_size(blob, bytes, &size), CHIMERA_OK);
    cr_expect_eq(chimera_estimate(blob, bytes, workspace, size, &h, NULL, &cost), CHIMERA_OK);
    cr_expect_eq(chimera_estimate(blob, bytes, workspace, size - 1, &h, NULL, &cost),
                 CHIMERA_SMALL_ARENA);
    cr_expect_eq(chimera_estimate(blob, bytes, workspace + 4, size, &h, NULL, &cost),
                 CHIMERA_MISALIGNED);
    cr_expect_eq(chimera_estimate(blob, bytes - 1, workspace, size, &h, NULL, &cost),
                 CHIMERA_TRUNCATED);
    uint8_t *damaged = chm_duplicate(test_job(), blob, bytes, 1);
    damaged[bytes / 2] ^= 1;
    cr_expect_eq(chimera_estimate_size(damaged, bytes, &size), CHIMERA_BAD_CHECKSUM);
}

Test(arguments, every_op_has_a_description)
{
    static const uint32_t params[256];
    for (const chimera_op *const *op = chm_all_ops; *op; op++) {
        chm_demand demand;
        cr_expect(chm_demand_of((*op)->code, &(chm_call){.params = params}, &demand),
                  "lib/cost/describe.c lacks %s", chm_op_name((*op)->code));
    }
}
