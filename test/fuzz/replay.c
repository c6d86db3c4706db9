/* Runs the fuzzers' seeds, and the cases that once crashed them, which are named fault-*. */
#include "test/fuzz/targets.h"
#include "test/support/support.h"

#include <glob.h>
#include <string.h>

/* `seeds` is a pattern for files of other tests that also serve, or NULL. */
static void replay(const char *name, const char *seeds)
{
    glob_t files;
    const char *pattern = chm_text(test_job(), "%s/test/fuzz/corpus/%s/*", SOURCE_ROOT, name);
    glob(pattern, 0, NULL, &files);
    if (seeds)
        glob(seeds, GLOB_APPEND, NULL, &files);
    cr_assert_gt(files.gl_pathc, 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i];
        bool accepted =
            fuzz_once(fuzz_target_named(name), chm_read_file(test_job(), path, 1 << 20));
        cr_expect(accepted || strstr(path, "/fault-"), "%s is refused, so it is a poor seed", path);
    }
    globfree(&files);
}

Test(fuzz, graphs)
{
    replay("blob", SOURCE_ROOT "/test/compatibility/version-1/*-int8.chm");
    replay("blob", SOURCE_ROOT "/test/compatibility/additions/*.chm");
    replay("state", NULL);
}

Test(fuzz, models)
{
    replay("onnx", NULL);
    replay("tflite", SOURCE_ROOT "/test/tflite/models/int8_*.tflite");
    replay("tflite", SOURCE_ROOT "/test/tflite/models/signal_*.tflite");
    replay("tflite", SOURCE_ROOT "/test/tflite/models/recurrent_loops.tflite");
    replay("tranges", NULL);
}

Test(fuzz, inputs)
{
    replay("wav", NULL);
    replay("flac", NULL);
    replay("npy", NULL);
    replay("csv", NULL);
}
