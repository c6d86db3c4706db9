#include "test/kernels/harness.h"

extern const subject attention_subject;
extern const subject norm_subject;
extern const subject recurrent_subject;
extern const subject softmax_subject;
extern const subject spectrum_subject;
extern const subject wide_attention_subject;
extern const subject wide_norm_subject;

const subject *const subjects[] = {
    &attention_subject, &norm_subject,           &recurrent_subject, &softmax_subject,
    &spectrum_subject,  &wide_attention_subject, &wide_norm_subject, NULL,
};
