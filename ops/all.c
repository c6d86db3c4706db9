#include "ops/all.h"

#include "ops/attention/attention.h"
#include "ops/attention/precise_attention.h"
#include "ops/attention/wide_attention.h"
#include "ops/conv/asymmetric_conv.h"
#include "ops/conv/conv.h"
#include "ops/conv/depthwise.h"
#include "ops/conv/wide_conv.h"
#include "ops/core/codes.h"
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
#include "ops/spectrum/mixed_spectrum.h"
#include "ops/spectrum/spectrum.h"
#include "ops/tflite/tflite_binary.h"
#include "ops/tflite/tflite_lstm.h"
#include "ops/tflite/tflite_softmax.h"

/* clang-format off */
const chimera_op *const chm_all_ops[] = {
    &chimera_op_add,
    &chimera_op_asymmetric_conv,
    &chimera_op_attention,
    &chimera_op_binary,
    &chimera_op_conv,
    &chimera_op_convert,
    &chimera_op_copy,
    &chimera_op_custom,
    &chimera_op_dense,
    &chimera_op_depthwise,
    &chimera_op_function,
    &chimera_op_gate,
    &chimera_op_gather,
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
    NULL,
};
/* clang-format on */

const char *chm_op_name(uint32_t code)
{
    static const char *const names[] = {
        [CHM_OP_CUSTOM] = "custom",
        [CHM_OP_COPY] = "copy",
        [CHM_OP_GATHER] = "gather",
        [CHM_OP_SCATTER] = "scatter",
        [CHM_OP_LOOP] = "loop",
        [CHM_OP_STRIP] = "strip",
        [CHM_OP_LINES] = "lines",
        [CHM_OP_CONVERT] = "convert",
        [CHM_OP_TABLE] = "table",
        [CHM_OP_FUNCTION] = "function",
        [CHM_OP_ADD] = "add",
        [CHM_OP_BINARY] = "binary",
        [CHM_OP_REDUCE] = "reduce",
        [CHM_OP_TOP_K] = "top_k",
        [CHM_OP_POOL] = "pool",
        [CHM_OP_CONV] = "conv",
        [CHM_OP_DEPTHWISE] = "depthwise",
        [CHM_OP_WIDE_CONV] = "wide_conv",
        [CHM_OP_MATMUL] = "matmul",
        [CHM_OP_SOFTMAX] = "softmax",
        [CHM_OP_NORM] = "norm",
        [CHM_OP_ATTENTION] = "attention",
        [CHM_OP_RECURRENT] = "recurrent",
        [CHM_OP_SPECTRUM] = "spectrum",
        [CHM_OP_TFLITE_BINARY] = "tflite_binary",
        [CHM_OP_TFLITE_SOFTMAX] = "tflite_softmax",
        [CHM_OP_TFLITE_LSTM] = "tflite_lstm",
        [CHM_OP_WIDE_ATTENTION] = "wide_attention",
        [CHM_OP_DENSE] = "dense",
        [CHM_OP_WIDE_ADD] = "wide_add",
        [CHM_OP_SPLINE] = "spline",
        [CHM_OP_PRECISE_ATTENTION] = "precise_attention",
        [CHM_OP_WIDE_MASKED_ATTENTION] = "wide_masked_attention",
        [CHM_OP_GATE] = "gate",
        [CHM_OP_ASYMMETRIC_CONV] = "asymmetric_conv",
        [CHM_OP_MIXED_SPECTRUM] = "mixed_spectrum",
        [CHM_OP_PACKED_CONV] = "packed_conv",
        [CHM_OP_PACKED_RECURRENT] = "packed_recurrent",
        [CHM_OP_PACKED_WIDE_CONV] = "packed_wide_conv",
    };
    return code < sizeof names / sizeof *names ? names[code] : NULL;
}
