#include "test/kernels/harness.h"

extern const subject recurrent_subject;
extern const subject spectrum_subject;

const subject *const subjects[] = {
    &recurrent_subject,
    &spectrum_subject,
    NULL,
};
