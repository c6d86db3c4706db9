/* The models in test/tflite/models. */
#ifndef CHM_TFLITE_FIXTURES_H
#define CHM_TFLITE_FIXTURES_H

#include "test/support/support.h"

static inline const char *fixture_path(const char *name, const char *extension)
{
    return chm_text(test_job(), "%s/test/tflite/models/%s.%s", SOURCE_ROOT, name, extension);
}

static inline chm_graph *import_fixture(const char *name, chm_source_options options)
{
    return chm_import_file(test_job(), fixture_path(name, "tflite"), &options);
}

#endif
