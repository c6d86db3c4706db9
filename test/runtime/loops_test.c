/* Loops, in a blob that has one inside another. */
#include "lib/base/file.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/tools.h"
#include "test/support/support.h"

#include <string.h>

static chm_header *nested_blob(void)
{
    chm_bytes file = chm_read_file(
        test_job(), SOURCE_ROOT "/test/compatibility/additions/loop-heads.chm", SIZE_MAX);
    return chm_duplicate(test_job(), file.data, file.size, 1);
}

/* The first loop that is this deep. */
static uint32_t loop_at_depth(const chm_header *blob, bool inner)
{
    uint32_t index = 0;
    while (chm_nodes(blob)[index].op != CHM_OP_LOOP ||
           (chm_loop_around(blob, index) < blob->nodes.count) != inner)
        cr_assert_lt(++index, blob->nodes.count);
    return index;
}

static void expect_refusal_at(chm_header *blob, uint32_t index)
{
    chimera_error error;
    blob->checksum =
        chm_checksum(chm_at(blob, CHM_CHECKED_FROM), blob->blob_bytes - CHM_CHECKED_FROM);
    cr_assert_eq(chm_verify_records(blob, &error), CHIMERA_MALFORMED);
    cr_assert_eq(error.node, (int32_t)index);
}

Test(loops, need_a_body_that_fits_and_some_trips)
{
    const chm_header *sound = nested_blob();
    uint32_t outer = loop_at_depth(sound, false), inner = loop_at_depth(sound, true);
    uint32_t nodes = chm_loop_at(sound, outer)->nodes;
    const struct {
        uint32_t changed;
        chm_loop_params params;
        uint32_t refused;
    } faults[] = {
        {outer, {0, 2}, outer},
        {outer, {nodes, 0}, outer},
        {outer, {nodes, CHM_LOOP_MOST_TRIPS + 1}, outer},
        {outer, {sound->nodes.count - outer, 2}, outer},
        {outer, {inner - outer + 1, 2}, inner}, /* it ends inside the inner one */
        {inner, {chm_loop_at(sound, inner)->nodes - 1, 2}, inner}, /* with a turn too many */
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        chm_header *blob = nested_blob();
        *(chm_loop_params *)chm_loop_at(blob, faults[i].changed) = faults[i].params;
        expect_refusal_at(blob, faults[i].refused);
    }
}

Test(loops, may_be_as_long_as_the_format_says)
{
    cr_assert_geq(CHM_LOOP_MOST_NODES, 255);
    chm_header *blob = nested_blob();
    ((chm_loop_params *)chm_loop_at(blob, loop_at_depth(blob, false)))->trips = 65535;
    cr_assert_eq(chm_unsound_loop(blob), blob->nodes.count);
}

Test(loops, go_only_two_deep)
{
    chm_header *blob = nested_blob();
    uint32_t outer = loop_at_depth(blob, false), inner = loop_at_depth(blob, true);
    chm_node_record *third = (chm_node_record *)&chm_nodes(blob)[inner + 1];
    *(chm_loop_params *)chm_loop_at(blob, inner + 1) = (chm_loop_params){1, 2};
    chm_section params = {third->params.offset, sizeof(chm_loop_params)};
    *third = chm_nodes(blob)[outer];
    third->params = params;
    expect_refusal_at(blob, inner + 1);
}

static int count_finished(void *context, const chimera_progress *progress)
{
    ((uint32_t *)context)[progress->node] += progress->slices_done == progress->slices;
    return 0;
}

Test(loops, show_the_hook_every_run_of_a_node)
{
    const chm_header *blob = nested_blob();
    uint32_t *runs = chm_alloc(test_job(), blob->nodes.count, sizeof *runs);
    chimera_options options = {sizeof options, .hook = count_finished, .hook_context = runs};
    cr_assert_eq(chimera_run(chm_runner_new(test_job(), blob, blob->blob_bytes, &options)->model),
                 CHIMERA_OK);
    uint32_t outer = loop_at_depth(blob, false), inner = loop_at_depth(blob, true);
    cr_assert_eq(runs[inner], chm_loop_at(blob, outer)->trips * chm_loop_at(blob, inner)->trips);
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        cr_assert_eq(runs[i], chm_node_runs(blob, i));
}
