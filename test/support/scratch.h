/* Files for one test, in a folder that is removed when the test ends. */
#ifndef CHM_TEST_SCRATCH_H
#define CHM_TEST_SCRATCH_H

#include "test/support/support.h"

const char *scratch_path(const char *name);

/* Both return the path. */
const char *scratch_file(const char *name, const void *bytes, size_t size);
const char *scratch_text(const char *name, const char *text);

/* The file's contents, with a 0 after them. */
const char *scratch_contents(const char *name);

#endif
