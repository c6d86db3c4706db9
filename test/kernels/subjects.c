#include "test/kernels/harness.h"

extern const subject add_subject;
extern const subject asymmetric_conv_subject;
extern const subject attention_subject;
extern const subject binary_int8_subject;
extern const subject binary_subject;
extern const subject conv_1x1_subject;
extern const subject conv_3x3_subject;
extern const subject conv_matrix_subject;
extern const subject conv_vector_subject;
extern const subject convert_subject;
extern const subject copy_planes_subject;
extern const subject copy_subject;
extern const subject dense_subject;
extern const subject depthwise_subject;
extern const subject depthwise_5x5_subject;
extern const subject function_subject;
extern const subject gate_subject;
extern const subject gather_subject;
extern const subject magnitude_spectrum_subject;
extern const subject mixed_spectrum_subject;
extern const subject scatter_subject;
extern const subject top_k_subject;
extern const subject matmul_fx32_subject;
extern const subject matmul_int8_subject;
extern const subject norm_subject;
extern const subject packed_conv_subject;
extern const subject packed_recurrent_subject;
extern const subject packed_wide_subject;
extern const subject pool_average_subject;
extern const subject pool_max_subject;
extern const subject precise_attention_subject;
extern const subject recurrent_subject;
extern const subject reduce_subject;
extern const subject signal_subject;
extern const subject signal_fft_subject;
extern const subject softmax_subject;
extern const subject spectrum_subject;
extern const subject spline_subject;
extern const subject table_int16_subject;
extern const subject table_subject;
extern const subject tflite_binary_subject;
extern const subject tflite_lstm_subject;
extern const subject tflite_softmax_subject;
extern const subject wide_add_subject;
extern const subject wide_attention_subject;
extern const subject wide_depthwise_subject;
extern const subject wide_5x5_subject;
extern const subject wide_matrix_subject;
extern const subject wide_fx32_subject;
extern const subject wide_int16_subject;
extern const subject wide_masked_attention_subject;
extern const subject wide_norm_subject;
extern const subject wide_signal_fft_subject;

// clang-format off
const subject *const subjects[] = {
    &add_subject,
    &asymmetric_conv_subject,
    &attention_subject,
    &binary_int8_subject,
    &binary_subject,
    &conv_1x1_subject,
    &conv_3x3_subject,
    &conv_matrix_subject,
    &conv_vector_subject,
    &convert_subject,
    &copy_planes_subject,
    &copy_subject,
    &dense_subject,
    &depthwise_subject,
    &depthwise_5x5_subject,
    &function_subject,
    &gate_subject,
    &gather_subject,
    &magnitude_spectrum_subject,
    &mixed_spectrum_subject,
    &scatter_subject,
    &top_k_subject,
    &matmul_fx32_subject,
    &matmul_int8_subject,
    &norm_subject,
    &packed_conv_subject,
    &packed_recurrent_subject,
    &packed_wide_subject,
    &pool_average_subject,
    &pool_max_subject,
    &precise_attention_subject,
    &recurrent_subject,
    &reduce_subject,
    &signal_subject,
    &signal_fft_subject,
    &softmax_subject,
    &spectrum_subject,
    &spline_subject,
    &table_int16_subject,
    &table_subject,
    &tflite_binary_subject,
    &tflite_lstm_subject,
    &tflite_softmax_subject,
    &wide_add_subject,
    &wide_attention_subject,
    &wide_depthwise_subject,
    &wide_5x5_subject,
    &wide_matrix_subject,
    &wide_fx32_subject,
    &wide_int16_subject,
    &wide_masked_attention_subject,
    &wide_norm_subject,
    &wide_signal_fft_subject,
    NULL,
};
// clang-format on
