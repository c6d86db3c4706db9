#include "test/kernels/harness.h"

extern const subject attention_subject;
extern const subject conv_1x1_subject;
extern const subject conv_3x3_subject;
extern const subject conv_matrix_subject;
extern const subject conv_vector_subject;
extern const subject depthwise_subject;
extern const subject norm_subject;
extern const subject recurrent_subject;
extern const subject softmax_subject;
extern const subject spectrum_subject;
extern const subject wide_attention_subject;
extern const subject wide_depthwise_subject;
extern const subject wide_fx32_subject;
extern const subject wide_int16_subject;
extern const subject wide_norm_subject;

// clang-format off
const subject *const subjects[] = {
    &attention_subject,
    &conv_1x1_subject,
    &conv_3x3_subject,
    &conv_matrix_subject,
    &conv_vector_subject,
    &depthwise_subject,
    &norm_subject,
    &recurrent_subject,
    &softmax_subject,
    &spectrum_subject,
    &wide_attention_subject,
    &wide_depthwise_subject,
    &wide_fx32_subject,
    &wide_int16_subject,
    &wide_norm_subject,
    NULL,
};
// clang-format on
