/* Blobs and a saved state that a release wrote, with the bytes that they gave then. None of these
 * files may ever change. For a new op, compile a small blob with several slices into a folder here,
 * and run this test once with CHIMERA_RECORD=1, which writes only the files that are missing. */
#include "lib/base/file.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/instance.h"
#include "ops/all.h"
#include "ops/core/codes.h"
#include "test/compatibility/triple.h"
#include "test/support/support.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER SOURCE_ROOT "/test/compatibility/version-1/"
#define EVERY_BLOB SOURCE_ROOT "/test/compatibility/*/*.chm"

enum {
    HOOKED = 1,
    THREADED = 2
};

static chm_bytes read_recorded(const char *path, chm_bytes fresh)
{
    FILE *file = getenv("CHIMERA_RECORD") ? fopen(path, "wbx") : NULL;
    if (file) {
        fwrite(fresh.data, 1, fresh.size, file);
        fclose(file);
    }
    return chm_read_file(test_job(), path, 1 << 20);
}

static void expect_recorded(const char *path, chm_bytes fresh, const char *backend)
{
    chm_bytes recorded = read_recorded(path, fresh);
    cr_expect(recorded.size == fresh.size && memcmp(recorded.data, fresh.data, fresh.size) == 0,
              "%s differs on %s", path, backend);
}

static int carry_on(void *context, const chimera_progress *progress)
{
    (void)context;
    (void)progress;
    return 0;
}

/* Last share first, so that a lane which relies on an earlier one of its wave always shows. */
static void run_backwards(void *context, chimera_task *task, void *argument, uint32_t count)
{
    (void)context;
    while (count--)
        task(argument, count);
}

static chm_runner *open_blob(const char *path, const char *backend, unsigned schedule)
{
    static const chimera_kernel *const kernels[] = {&triple_kernel, NULL};
    chm_bytes blob = chm_read_file(test_job(), path, 1 << 20);
    chimera_options options = {.size = sizeof options, .backend = backend, .kernels = kernels};
    if (schedule & HOOKED)
        options.hook = carry_on;
    if (schedule & THREADED) {
        options.threads = 3;
        options.parallel_for = run_backwards;
    }
    return chm_runner_new(test_job(), chm_duplicate(test_job(), blob.data, blob.size, 1), blob.size,
                          &options);
}

/* Noise over the whole of an 8-bit type, and within the calibrated part of a wider one. */
static void fill_inputs(chm_runner *runner, uint32_t *seed)
{
    for (size_t k = 0; k < runner->input_count; k++) {
        const chimera_tensor *port = &runner->ports[k];
        for (size_t i = 0; i < port->count; i++) {
            *seed = *seed * 1664525U + 1013904223U;
            int32_t value = (int32_t)*seed >> (32 - 8 * chm_type_size(port->type));
            value = port->type == CHIMERA_UINT8   ? value + 128
                    : port->type == CHIMERA_INT32 ? value % 3
                    : port->type == CHIMERA_INT8  ? value
                                                  : value / 2;
            chm_put(runner->buffers[k], port->type, i, value);
        }
    }
}

/* All outputs of two runs in a row. */
static chm_bytes two_runs(chm_runner *runner)
{
    uint8_t *bytes = chm_alloc(test_job(), 1 << 16, 1);
    size_t size = 0;
    uint32_t seed = 1;
    chimera_tensor output;
    for (int run = 0; run < 2; run++) {
        fill_inputs(runner, &seed);
        cr_assert_eq(chimera_run(runner->model), CHIMERA_OK);
        for (size_t k = 0; chimera_output(runner->model, k, &output) == CHIMERA_OK; k++) {
            cr_assert_leq(size + output.size, 1 << 16);
            memcpy(bytes + size, runner->buffers[runner->input_count + k], output.size);
            size += output.size;
        }
    }
    return (chm_bytes){bytes, size};
}

/* A second run reads state, and a chunked graph must get past its warm-up. */
static uint32_t runs_for(const chm_header *blob)
{
    const chm_chunking chunking = chm_blob_chunking(blob);
    return chunking.chunk ? chunking.warm_up + 4 : blob->state.count ? 2 : 1;
}

/* A line for each output of each run: its name and FNV-1a hash. */
static chm_bytes output_hashes(chm_runner *runner)
{
    const char *lines = "";
    uint32_t seed = 1;
    chimera_tensor output;
    for (uint32_t run = 0; run < runs_for(runner->model->blob); run++) {
        fill_inputs(runner, &seed);
        cr_assert_eq(chimera_run(runner->model), CHIMERA_OK);
        for (size_t k = 0; chimera_output(runner->model, k, &output) == CHIMERA_OK; k++) {
            const uint8_t *bytes = runner->buffers[runner->input_count + k];
            uint64_t hash = 0xcbf29ce484222325U;
            for (size_t i = 0; i < output.size; i++)
                hash = (hash ^ bytes[i]) * 0x100000001b3U;
            lines = chm_text(test_job(), "%s%016" PRIx64 " %s\n", lines, hash, output.name);
        }
    }
    return (chm_bytes){(const uint8_t *)lines, strlen(lines)};
}

static chm_texts blob_paths(const char *pattern)
{
    glob_t files;
    cr_assert_eq(glob(pattern, 0, NULL, &files), 0);
    const char **paths = chm_alloc(test_job(), files.gl_pathc, sizeof *paths);
    for (size_t i = 0; i < files.gl_pathc; i++)
        paths[i] = chm_text(test_job(), "%s", files.gl_pathv[i]);
    chm_texts list = {paths, files.gl_pathc};
    globfree(&files);
    return list;
}

/* The first folder has its outputs whole; those of the others are too large for that. */
static void expect_same_bits(const char *path, const char *backend, unsigned schedule)
{
    bool whole = strncmp(path, FOLDER, strlen(FOLDER)) == 0;
    chm_runner *runner = open_blob(path, backend, schedule);
    expect_recorded(
        chm_text(test_job(), "%.*s%s", (int)strlen(path) - 3, path, whole ? "out" : "hashes"),
        whole ? two_runs(runner) : output_hashes(runner), backend);
}

static void expect_same_bits_everywhere(unsigned schedule)
{
    chm_texts paths = blob_paths(EVERY_BLOB);
    for (unsigned backend = 0; backend < CHM_BACKENDS; backend++)
        for (size_t i = 0; chm_available_backends() >> backend & 1 && i < paths.count; i++)
            expect_same_bits(paths.items[i], chm_backend_name(backend), schedule);
}

Test(released, blobs_give_the_same_bits)
{
    expect_same_bits_everywhere(0);
}

Test(released, blobs_give_the_same_bits_with_a_hook)
{
    expect_same_bits_everywhere(HOOKED);
}

Test(released, blobs_give_the_same_bits_with_threads)
{
    expect_same_bits_everywhere(THREADED);
}

Test(released, blobs_give_the_same_bits_with_a_hook_and_threads)
{
    expect_same_bits_everywhere(HOOKED | THREADED);
}

Test(released, known_answers_still_hold)
{
    chm_texts paths = blob_paths(EVERY_BLOB);
    size_t answers = 0;
    for (size_t i = 0; i < paths.count; i++) {
        chimera_status status = chimera_self_test(open_blob(paths.items[i], NULL, THREADED)->model);
        cr_expect(status == CHIMERA_OK || status == CHIMERA_NO_ANSWER, "%s", paths.items[i]);
        answers += status == CHIMERA_OK;
    }
    cr_expect_geq(answers, 2);
}

/* Load accepts a node with scratch to spare, so it would miss an op that came to ask for less. */
static void expect_exact_scratch(const char *path, const chm_header *blob, uint32_t index)
{
    const chm_node_record *node = &chm_nodes(blob)[index];
    chm_call call;
    chm_describe_call(blob, node, &call);
    call.custom = &triple_kernel;
    chm_work work = {.lanes = 1, .steps = 1};
    cr_assert(chm_find_op(chm_all_ops, node->op)->check(&call, &work));
    cr_expect_eq(work.scratch_bytes, node->scratch.count, "%s: node %u has other scratch", path,
                 index);
}

Test(released, ops_ask_for_exactly_the_recorded_scratch)
{
    chm_texts paths = blob_paths(EVERY_BLOB);
    for (size_t i = 0; i < paths.count; i++) {
        const chm_header *blob = open_blob(paths.items[i], NULL, 0)->model->blob;
        for (uint32_t n = 0; n < blob->nodes.count; n++)
            expect_exact_scratch(paths.items[i], blob, n);
    }
}

Test(released, every_op_has_several_slices_in_some_blob)
{
    uint64_t present = 0, with_lanes = 0, with_steps = 0, with_both = 0;
    chm_texts paths = blob_paths(EVERY_BLOB);
    for (size_t i = 0; i < paths.count; i++) {
        const chm_header *blob = open_blob(paths.items[i], NULL, 0)->model->blob;
        for (uint32_t n = 0; n < blob->nodes.count; n++) {
            const chm_node_record *node = &chm_nodes(blob)[n];
            present |= (uint64_t)1 << node->op;
            with_lanes |= (uint64_t)(node->lanes > 1) << node->op;
            with_steps |= (uint64_t)(node->steps > 1) << node->op;
            with_both |= (uint64_t)(node->lanes > 1 && node->steps > 1) << node->op;
        }
    }
    for (const chimera_op *const *op = chm_all_ops; *op; op++) {
        uint32_t code = (*op)->code;
        cr_expect(present >> code & 1, "no blob has a %s op", chm_op_name(code));
        bool one_lane = code == CHM_OP_CUSTOM || code == CHM_OP_LOOP || code == CHM_OP_STRIP ||
                        code == CHM_OP_LINES || code == CHM_OP_CLOCK || code == CHM_OP_HISTORY ||
                        code == CHM_OP_LATCH;
        cr_expect(one_lane || with_lanes >> code & 1, "no blob has a %s op with several lanes",
                  chm_op_name(code));
    }
    cr_expect(with_steps >> CHM_OP_STRIP & 1, "no blob has a strip op with several steps");
    const uint32_t stepped[] = {CHM_OP_ATTENTION,         CHM_OP_CONV,
                                CHM_OP_RECURRENT,         CHM_OP_REDUCE,
                                CHM_OP_TFLITE_LSTM,       CHM_OP_WIDE_ATTENTION,
                                CHM_OP_PRECISE_ATTENTION, CHM_OP_WIDE_MASKED_ATTENTION,
                                CHM_OP_WIDE_CONV,         CHM_OP_DENSE,
                                CHM_OP_ASYMMETRIC_CONV,   CHM_OP_PACKED_CONV,
                                CHM_OP_PACKED_WIDE_CONV,  CHM_OP_PACKED_RECURRENT};
    for (size_t i = 0; i < sizeof stepped / sizeof *stepped; i++)
        cr_expect(with_both >> stepped[i] & 1, "no blob has a %s op with several lanes and steps",
                  chm_op_name(stepped[i]));
}

static void expect_resumed(const char *stem)
{
    const char *blob = chm_text(test_job(), "%s.chm", stem);
    chm_runner *earlier = open_blob(blob, NULL, 0);
    chm_bytes from_reset = two_runs(earlier);
    size_t size = chimera_state_size(earlier->model);
    uint8_t *state = chm_alloc(test_job(), size, 1);
    cr_assert_eq(chimera_save_state(earlier->model, state, size), CHIMERA_OK);
    chm_bytes saved =
        read_recorded(chm_text(test_job(), "%s.state", stem), (chm_bytes){state, size});

    chm_runner *later = open_blob(blob, NULL, 0);
    cr_assert_eq(chimera_restore_state(later->model, saved.data, saved.size), CHIMERA_OK);
    chm_bytes resumed = two_runs(later);
    cr_assert_arr_eq(resumed.data, two_runs(earlier).data, resumed.size);
    cr_assert_arr_neq(resumed.data, from_reset.data, resumed.size);
    expect_recorded(chm_text(test_job(), "%s.resumed", stem), resumed, "the best back end");
}

Test(released, a_saved_state_resumes)
{
    expect_resumed(FOLDER "recurrent-int8");
    expect_resumed(SOURCE_ROOT "/test/compatibility/additions/chunk-steps");
    expect_resumed(SOURCE_ROOT "/test/compatibility/additions/chunk-windows");
    expect_resumed(SOURCE_ROOT "/test/compatibility/additions/signal-stages");
}
