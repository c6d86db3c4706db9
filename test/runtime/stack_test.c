/* Holds the runtime to the stack that chimera.h promises, by running it on one that is painted. */
#include "lib/base/file.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/tools.h"
#include "test/support/support.h"

#include <glob.h>
#include <pthread.h>
#include <string.h>

enum {
    PROMISED = 64000,
    PAINTED = 512 << 10,
    PAINT = 0xA5
};

typedef struct probe {
    chimera *model;
    uintptr_t top;
    chimera_status status;
} probe;

static void *run_probe(void *argument)
{
    probe *p = argument;
    p->top = (uintptr_t)__builtin_frame_address(0);
    p->status = chimera_run(p->model);
    return NULL;
}

static size_t stack_taken(chimera *model)
{
    static _Alignas(4096) uint8_t stack[PAINTED];
    memset(stack, PAINT, sizeof stack);
    pthread_attr_t attributes;
    pthread_t thread;
    probe p = {.model = model};
    pthread_attr_init(&attributes);
    cr_assert_eq(pthread_attr_setstack(&attributes, stack, sizeof stack), 0);
    cr_assert_eq(pthread_create(&thread, &attributes, run_probe, &p), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    cr_assert_eq(p.status, CHIMERA_OK);
    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    return p.top - (uintptr_t)(stack + untouched);
}

static size_t most_stack_taken(const char *path)
{
    chm_bytes file = chm_read_file(test_job(), path, CHM_TOO_LARGE);
    size_t most = 0;
    for (int backend = 0; backend < CHM_BACKENDS; backend++) {
        chimera_options options = {.size = sizeof options, .backend = chm_backend_name(backend)};
        if (chm_choose_backend(options.backend) == CHM_BACKENDS)
            continue;
        size_t taken =
            stack_taken(chm_runner_new(test_job(), file.data, file.size, &options)->model);
        cr_expect_leq(taken, PROMISED, "%s takes %zu bytes on %s", path, taken, options.backend);
        most = taken > most ? taken : most;
    }
    return most;
}

Test(stack, stays_within_the_promise)
{
#ifdef __OPTIMIZE__
    if (SANITIZED)
#endif
        cr_skip_test("the promise is for optimised builds");
    glob_t found;
    cr_assert_eq(glob(BUILD_ROOT "/graphs/*.chm", 0, NULL, &found), 0);
    cr_assert_eq(glob(SOURCE_ROOT "/test/compatibility/*/*.chm", GLOB_APPEND, NULL, &found), 0);
    size_t most = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        size_t taken =
            strstr(found.gl_pathv[i], "/custom") ? 0 : most_stack_taken(found.gl_pathv[i]);
        most = taken > most ? taken : most;
    }
    globfree(&found);
    cr_log_info("the most is %zu bytes", most);
    cr_expect_gt(most, 4096);
}
