#include "test/compiler/builder_fixture.h"

#include "test/support/support.h"

#include <string.h>

chimera_builder *builder;

void start_builder(void)
{
    builder = chimera_builder_new();
}

void stop_builder(void)
{
    chimera_builder_free(builder);
}

void expect_ok(chimera_status status)
{
    cr_assert_eq(status, CHIMERA_OK, "%s", chimera_builder_error(builder));
}

void expect_failure(chimera_status status, const char *words)
{
    cr_assert_eq(status, CHIMERA_BUILD_FAILED, "expected: %s", words);
    cr_assert(strstr(chimera_builder_error(builder), words), "%s", chimera_builder_error(builder));
}
