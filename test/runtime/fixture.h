/* Small compiled graphs for the runtime's tests. */
#ifndef CHM_TEST_FIXTURE_H
#define CHM_TEST_FIXTURE_H

#include "lib/runtime/instance.h"
#include "test/support/support.h"

enum {
    ROWS = 96,
    WIDTH = 64,
    CLASSES = 3
};

typedef struct fixture {
    chm_header *blob;
    size_t blob_size;
    uint8_t *arena; /* with room to spare */
    size_t arena_size;
    chimera_error error;
    chimera_options options; /* reports to `error` */
    chimera *model;
    int32_t x[ROWS * WIDTH];
    int32_t y[ROWS * CLASSES];
} fixture;

/* Two dense layers from x[ROWS, WIDTH] to y[ROWS, CLASSES], with labels a, b and c. */
fixture *dense_fixture(void);

/* y = the sum of all x so far plus 1, for x and y of 4 elements. */
fixture *counter_fixture(void);

chimera_status load(fixture *f);

/* Loads, and binds x and y. */
void prepare(fixture *f);

/* Makes the checksum right again after a change. */
void reseal(fixture *f);

#endif
