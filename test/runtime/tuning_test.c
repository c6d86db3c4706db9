#include "lib/base/file.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/tools.h"
#include "test/support/support.h"

#include <string.h>

static chimera *loaded(const void *blob, size_t size)
{
    return chm_runner_new(test_job(), blob, size, NULL)->model;
}

static chm_compiled dense_for(chm_tune tune, chm_precision precision)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", (chm_shape){2, {40, 30}});
    finished(graph, chm_matmul(graph, x, random_constant(graph, (chm_shape){2, {30, 20}}, 1)));
    return chm_compile(graph, &(chm_compile_options){.calibration = random_samples(graph, 2, -1, 1),
                                                     .precision = precision,
                                                     .tune = tune});
}

Test(tuning, is_told_with_the_nodes_that_it_slows)
{
    const char *names[] = {"x86-64", "arm64", "cortex-m4", "cortex-m55", "generic"};
    for (chm_tune tune = CHM_TUNE_X86_64; tune <= CHM_TUNE_GENERIC; tune++) {
        chm_compiled compiled = dense_for(tune, CHM_PRECISION_INT8);
        chimera *model = loaded(compiled.blob, compiled.blob_size);
        cr_expect_str_eq(chimera_tuning(model), names[tune - CHM_TUNE_X86_64]);
        if (strcmp(chimera_backend(model), "portable") != 0)
            cr_expect_eq(chimera_fallback_nodes(model), tune >= CHM_TUNE_CORTEX_M4);
        compiled = dense_for(tune, CHM_PRECISION_FX32);
        cr_expect_str_eq(chimera_tuning(loaded(compiled.blob, compiled.blob_size)),
                         names[tune - CHM_TUNE_X86_64]);
    }
    cr_expect_null(chimera_tuning(NULL));
    cr_expect_eq(chimera_fallback_nodes(NULL), 0);
}

static const char *tuning_of_released(const char *name)
{
    chm_bytes file = chm_read_file(
        test_job(),
        chm_text(test_job(), "%s/test/compatibility/version-1/%s.chm", SOURCE_ROOT, name),
        CHM_TOO_LARGE);
    return chimera_tuning(loaded(file.data, file.size));
}

Test(tuning, shows_in_blobs_that_do_not_record_it)
{
    cr_expect_str_eq(tuning_of_released("convolutions-int8"), "x86-64");
    cr_expect_str_eq(tuning_of_released("convolutions-fx32"), "x86-64");
    cr_expect_str_eq(tuning_of_released("convolutions-arm64"), "arm64");
    cr_expect_str_eq(tuning_of_released("convolutions-cortex-m4"), "cortex-m4");
    cr_expect_str_eq(tuning_of_released("convolutions-cortex-m55"), "cortex-m55");
    cr_expect_str_eq(tuning_of_released("convolutions-generic"), "generic");
    cr_expect_null(tuning_of_released("tflite-functions"));
}
