/* What firmware asks of a blob that arrives in the field. */
#include "lib/base/file.h"
#include "lib/compiler/runner.h"
#include "ops/all.h"
#include "test/runtime/fixture.h"

#include <string.h>

static chimera_blob_info info_of(const void *blob, size_t size, const chimera_op *const *ops,
                                 chimera_status expected)
{
    chimera_blob_info info;
    memset(&info, 0xA5, sizeof info);
    info.size = sizeof info;
    cr_assert_eq(chimera_verify_subset(blob, size, ops, NULL, &info), expected);
    return info;
}

/* One dense layer, with new weights at each call. */
static chm_compiled layer(const char *input, int64_t width, double range,
                          chm_compile_options options)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, input, CHM_SHAPE(4, width));
    finished(graph, chm_matmul(graph, x, random_constant(graph, CHM_SHAPE(width, 20), 1)));
    chm_named_range ranges[] = {{input, {-range, range}}, {"y", {-10, 10}}};
    options.ranges = (chm_ranges){ranges, 2};
    return chm_compile(graph, &options);
}

Test(verify, tells_sizes_and_tuning_with_no_arena)
{
    chm_compiled c = layer("x", 30, 1, (chm_compile_options){.tune = CHM_TUNE_CORTEX_M4});
    uint8_t *slot = memset(chm_alloc(test_job(), c.blob_size + 4096, 1), 0xFF, c.blob_size + 4096);
    memcpy(slot, c.blob, c.blob_size);
    chimera_blob_info info = {.size = sizeof info};
    cr_assert_eq(chimera_verify(slot, c.blob_size + 4096, NULL, &info), CHIMERA_OK);
    cr_expect_eq(info.blob_size, c.blob_size);
    cr_expect_eq(info.arena_size, c.arena_size);
    cr_expect_str_eq(info.tuning, "cortex-m4");
    cr_expect_null(info.missing_op);
    chimera *model = chm_runner_new(test_job(), c.blob, c.blob_size, NULL)->model;
    cr_expect_eq(info.fallback_nodes, strcmp(chimera_backend(model), "portable") != 0);
    c = layer("x", 30, 1, (chm_compile_options){0});
    cr_expect_eq(info_of(c.blob, c.blob_size, chm_all_ops, CHIMERA_OK).fallback_nodes, 0);
}

Test(verify, finds_a_blob_that_is_not_whole)
{
    fixture *f = dense_fixture();
    cr_expect_eq(info_of(f->blob, f->blob_size - 1, chm_all_ops, CHIMERA_TRUNCATED).arena_size, 0);
    ((uint8_t *)f->blob)[f->blob_size / 2] ^= 1;
    cr_expect_null(info_of(f->blob, f->blob_size, chm_all_ops, CHIMERA_BAD_CHECKSUM).tuning);
    memset(f->blob, 0xFF, f->blob_size);
    cr_expect_eq(chimera_verify(f->blob, f->blob_size, NULL, NULL), CHIMERA_NOT_A_BLOB);
    cr_expect_eq(chimera_verify(NULL, 0, NULL, NULL), CHIMERA_BAD_ARGUMENT);
}

Test(verify, takes_a_longer_struct_but_not_a_shorter_one)
{
    fixture *f = counter_fixture();
    struct {
        chimera_blob_info info;
        size_t later;
    } longer = {{.size = sizeof longer}, 7};
    cr_assert_eq(chimera_verify(f->blob, f->blob_size, NULL, &longer.info), CHIMERA_OK);
    cr_expect(longer.later == 0 && longer.info.size == sizeof longer);
    longer.info.size = 8;
    cr_expect_eq(chimera_verify(f->blob, f->blob_size, NULL, &longer.info), CHIMERA_BAD_ARGUMENT);
}

Test(verify, names_the_missing_op_which_a_small_arena_does_not_hide)
{
    chm_compiled c = layer("x", 30, 1, (chm_compile_options){.no_names = true});
    const chimera_op *ops[] = {chm_find_op(chm_all_ops, CHM_OP_CONVERT), NULL};
    chimera_blob_info info = info_of(c.blob, c.blob_size, ops, CHIMERA_MISSING_OP);
    cr_expect_str_eq(info.missing_op, "conv");
    cr_expect_eq(info.missing_op_number, 11);
    cr_expect_eq(info.arena_size, c.arena_size);

    chimera_error error;
    chimera_options options = {.size = sizeof options, .error = &error};
    chimera *model;
    cr_expect_eq(chimera_load_subset(c.blob, c.blob_size, chm_alloc(test_job(), 16, 1), 16, ops,
                                     &options, &model),
                 CHIMERA_MISSING_OP);
    cr_expect_str_eq(error.name, "conv");
}

Test(verify, gives_the_number_of_an_op_from_a_later_release)
{
    fixture *f = dense_fixture();
    ((chm_node_record *)chm_nodes(f->blob))[1].op = 900;
    reseal(f);
    chimera_blob_info info = info_of(f->blob, f->blob_size, chm_all_ops, CHIMERA_MISSING_OP);
    cr_expect(info.missing_op == NULL && info.missing_op_number == 900);
}

Test(verify, every_op_has_a_name_and_nothing_else_has)
{
    for (uint32_t code = 0; code < 256; code++)
        cr_expect_eq(chm_op_name(code) != NULL, chm_find_op(chm_all_ops, code) != NULL, "%u", code);
}

static uint32_t ports_of(const char *input, int64_t width, double range)
{
    chm_compiled c = layer(input, width, range, (chm_compile_options){0});
    return info_of(c.blob, c.blob_size, chm_all_ops, CHIMERA_OK).ports_hash;
}

Test(verify, the_ports_hash_follows_shapes_and_scales_but_not_weights)
{
    const uint32_t hash = ports_of("x", 30, 1);
    cr_expect_eq(ports_of("renamed", 30, 1), hash);
    cr_expect_neq(ports_of("x", 31, 1), hash);
    cr_expect_neq(ports_of("x", 30, 100), hash);
}

Test(metadata, is_the_users_own_and_only_from_a_whole_blob)
{
    const char *entries[] = {"version=1.2=b", "tune=mine", "empty="};
    chm_compiled c =
        layer("x", 30, 1, (chm_compile_options){.metadata = {entries, 3}, .tune = CHM_TUNE_ARM64});
    cr_expect_str_eq(chimera_metadata(c.blob, c.blob_size, "version"), "1.2=b");
    cr_expect_str_eq(chimera_metadata(c.blob, c.blob_size, "tune"), "mine");
    cr_expect_str_eq(chimera_metadata(c.blob, c.blob_size, "empty"), "");
    cr_expect_str_eq(chm_blob_tuning(c.blob), "arm64");
    cr_expect_null(chimera_metadata(c.blob, c.blob_size, "vers"));
    cr_expect_null(chimera_metadata(c.blob, c.blob_size, "peak_node"));
    cr_expect_null(chimera_metadata(c.blob, c.blob_size, NULL));
    cr_expect_null(chimera_metadata(c.blob, c.blob_size - 16, "version"));
    ((uint8_t *)c.blob)[c.blob_size / 2] ^= 1;
    cr_expect_null(chimera_metadata(c.blob, c.blob_size, "version"));
}

Test(self_test, passes_whatever_ran_before_and_resets_the_state)
{
    fixture *f = counter_fixture();
    prepare(f);
    const int32_t x[4] = {1 << 20, 2 << 20, 3 << 20, 4 << 20};
    int32_t first[4];
    memcpy(f->x, x, sizeof x);
    cr_assert_eq(chimera_run(f->model), CHIMERA_OK);
    memcpy(first, f->y, sizeof first);
    cr_assert_eq(chimera_self_test(f->model), CHIMERA_OK);
    memcpy(f->x, x, sizeof x);
    cr_assert_eq(chimera_run(f->model), CHIMERA_OK);
    cr_expect_arr_eq(f->y, first, sizeof first);
}

static const chimera_op *sound_op;

static void run_one_bit_wrong(const chm_call *call, uint32_t first, uint32_t end)
{
    sound_op->run(call, first, end);
    *(uint8_t *)call->data[0] ^= first == 0;
}

Test(self_test, fails_when_any_op_is_wrong_in_one_bit)
{
    fixture *f = dense_fixture();
    for (uint32_t i = 0; i < f->blob->nodes.count; i++) {
        prepare(f);
        cr_assert_eq(chimera_self_test(f->model), CHIMERA_OK);
        sound_op = chm_find_op(chm_all_ops, chm_nodes(f->blob)[i].op);
        chimera_op wrong = *sound_op;
        wrong.run = run_one_bit_wrong;
        const chimera_op *ops[256] = {&wrong};
        for (size_t k = 0; chm_all_ops[k]; k++)
            ops[k + 1] = chm_all_ops[k];
        f->model->ops = ops;
        cr_expect_eq(chimera_self_test(f->model), CHIMERA_WRONG_ANSWER);
    }
}

static int cancel(void *context, const chimera_progress *progress)
{
    return context != progress;
}

Test(self_test, needs_bound_buffers_and_calls_the_hook)
{
    fixture *f = dense_fixture();
    cr_assert_eq(load(f), CHIMERA_OK);
    cr_expect_eq(chimera_self_test(f->model), CHIMERA_UNBOUND);
    f->options.hook = cancel;
    prepare(f);
    cr_expect_eq(chimera_self_test(f->model), CHIMERA_CANCELLED);
    cr_expect_eq(chimera_self_test(NULL), CHIMERA_BAD_ARGUMENT);
}

static chimera_status self_test_of(const void *blob, size_t size)
{
    return chimera_self_test(chm_runner_new(test_job(), blob, size, NULL)->model);
}

Test(self_test, does_not_pass_without_an_answer)
{
    chm_compiled c = layer("x", 30, 1, (chm_compile_options){.known_answer = CHM_ANSWER_NO});
    cr_expect_eq(self_test_of(c.blob, c.blob_size), CHIMERA_NO_ANSWER);
    chm_bytes released = chm_read_file(
        test_job(), SOURCE_ROOT "/test/compatibility/version-1/attention-fx32.chm", SIZE_MAX);
    cr_expect_eq(self_test_of(released.data, released.size), CHIMERA_NO_ANSWER);
}

Test(self_test, its_answer_and_the_metadata_count_towards_max_blob)
{
    chm_compile_options options = {.metadata = ONLY(chm_text(test_job(), "notes=%0300d", 0))};
    options.max_blob = layer("x", 200, 1, options).blob_size - 1000;
    chm_compiled c = layer("x", 200, 1, options);
    cr_expect_leq(c.blob_size, options.max_blob);
    cr_expect_eq(self_test_of(c.blob, c.blob_size), CHIMERA_OK);
}
