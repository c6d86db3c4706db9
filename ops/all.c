#include "ops/all.h"

#include "ops/attention/attention.h"
#include "ops/attention/precise_attention.h"
#include "ops/attention/wide_attention.h"
#include "ops/conv/asymmetric_conv.h"
#include "ops/conv/conv.h"
#include "ops/conv/depthwise.h"
#include "ops/conv/wide_conv.h"
#include "ops/custom/custom.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/convert.h"
#include "ops/elementwise/function.h"
#include "ops/elementwise/gate.h"
#include "ops/elementwise/spline.h"
#include "ops/elementwise/table.h"
#include "ops/elementwise/wide_add.h"
#include "ops/loop/lines.h"
#include "ops/loop/loop.h"
#include "ops/loop/strip.h"
#include "ops/movement/copy.h"
#include "ops/movement/gather.h"
#include "ops/movement/scatter.h"
#include "ops/packed/packed_conv.h"
#include "ops/product/dense.h"
#include "ops/product/matmul.h"
#include "ops/recurrent/packed_recurrent.h"
#include "ops/recurrent/recurrent.h"
#include "ops/reduce/norm.h"
#include "ops/reduce/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/softmax.h"
#include "ops/reduce/top_k.h"
#include "ops/signal/signal.h"
#include "ops/signal/signal_fft.h"
#include "ops/spectrum/magnitude_spectrum.h"
#include "ops/spectrum/mixed_spectrum.h"
#include "ops/spectrum/spectrum.h"
#include "ops/stream/clock.h"
#include "ops/stream/history.h"
#include "ops/stream/latch.h"
#include "ops/tflite/tflite_binary.h"
#include "ops/tflite/tflite_lstm.h"
#include "ops/tflite/tflite_softmax.h"

/* clang-format off */
const chimera_op *const chm_all_ops[] = {
    &chimera_op_add,
    &chimera_op_asymmetric_conv,
    &chimera_op_attention,
    &chimera_op_binary,
    &chimera_op_clock,
    &chimera_op_conv,
    &chimera_op_convert,
    &chimera_op_copy,
    &chimera_op_custom,
    &chimera_op_dense,
    &chimera_op_depthwise,
    &chimera_op_function,
    &chimera_op_gate,
    &chimera_op_gather,
    &chimera_op_magnitude_spectrum,
    &chimera_op_history,
    &chimera_op_latch,
    &chimera_op_matmul,
    &chimera_op_mixed_spectrum,
    &chimera_op_norm,
    &chimera_op_packed_conv,
    &chimera_op_packed_recurrent,
    &chimera_op_packed_wide_conv,
    &chimera_op_pool,
    &chimera_op_precise_attention,
    &chimera_op_recurrent,
    &chimera_op_reduce,
    &chimera_op_scatter,
    &chimera_op_loop,
    &chimera_op_strip,
    &chimera_op_lines,
    &chimera_op_signal,
    &chimera_op_signal_fft,
    &chimera_op_softmax,
    &chimera_op_spectrum,
    &chimera_op_spline,
    &chimera_op_table,
    &chimera_op_tflite_binary,
    &chimera_op_tflite_lstm,
    &chimera_op_tflite_softmax,
    &chimera_op_top_k,
    &chimera_op_wide_add,
    &chimera_op_wide_attention,
    &chimera_op_wide_conv,
    &chimera_op_wide_masked_attention,
    &chimera_op_wide_signal_fft,
    NULL,
};
/* clang-format on */
