/* Blobs and a saved state that a release wrote, with the bytes that they gave then. None of these
 * files may ever change. For a new op, compile a small blob into the folder and run this test once
 * with CHIMERA_RECORD=1, which writes only the files that are missing. */
#include "lib/base/file.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/instance.h"
#include "ops/all.h"
#include "test/compatibility/triple.h"
#include "test/support/support.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER SOURCE_ROOT "/test/compatibility/version-1/"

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

static chm_runner *open_blob(const char *path, const char *backend)
{
    static const chimera_kernel *const kernels[] = {&triple_kernel, NULL};
    chm_bytes blob = chm_read_file(test_job(), path, 1 << 20);
    chimera_options options = {.size = sizeof options, .backend = backend, .kernels = kernels};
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

Test(released, blobs_give_the_same_bits_and_cover_every_op)
{
    glob_t files;
    uint64_t covered = 0;
    unsigned available = chm_available_backends();
    cr_assert_eq(glob(FOLDER "*.chm", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc * CHM_BACKENDS; i++) {
        const char *path = files.gl_pathv[i / CHM_BACKENDS];
        const char *backend = chm_backend_name(i % CHM_BACKENDS);
        if (!(available >> i % CHM_BACKENDS & 1))
            continue;
        chm_runner *runner = open_blob(path, backend);
        expect_recorded(chm_text(test_job(), "%.*sout", (int)strlen(path) - 3, path),
                        two_runs(runner), backend);
        const chm_header *blob = runner->model->blob;
        for (uint32_t n = 0; n < blob->nodes.count; n++)
            covered |= (uint64_t)1 << chm_nodes(blob)[n].op;
    }
    globfree(&files);
    for (const chimera_op *const *op = chm_all_ops; *op; op++)
        cr_expect(covered >> (*op)->code & 1, "no blob has a %s op", chm_op_name((*op)->code));
}

Test(released, a_saved_state_resumes)
{
    chm_runner *earlier = open_blob(FOLDER "recurrent-int8.chm", NULL);
    chm_bytes from_reset = two_runs(earlier);
    size_t size = chimera_state_size(earlier->model);
    uint8_t *state = chm_alloc(test_job(), size, 1);
    cr_assert_eq(chimera_save_state(earlier->model, state, size), CHIMERA_OK);
    chm_bytes saved = read_recorded(FOLDER "recurrent-int8.state", (chm_bytes){state, size});

    chm_runner *later = open_blob(FOLDER "recurrent-int8.chm", NULL);
    cr_assert_eq(chimera_restore_state(later->model, saved.data, saved.size), CHIMERA_OK);
    chm_bytes resumed = two_runs(later);
    cr_assert_arr_eq(resumed.data, two_runs(earlier).data, resumed.size);
    cr_assert_arr_neq(resumed.data, from_reset.data, resumed.size);
    expect_recorded(FOLDER "recurrent-int8.resumed", resumed, "the best back end");
}
