/* One builder for each test. */
#ifndef BUILDER_FIXTURE_H
#define BUILDER_FIXTURE_H

#include "chimera/builder.h"

#define NAMES(...) ((const char *[]){__VA_ARGS__, NULL})

extern chimera_builder *builder;

void start_builder(void);
void stop_builder(void);

void expect_ok(chimera_status status);

/* The builder's message must contain `words`. */
void expect_failure(chimera_status status, const char *words);

#endif
