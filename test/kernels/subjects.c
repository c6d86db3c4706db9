#include "test/kernels/harness.h"

const subject *const subjects[] = {
    NULL,
};
