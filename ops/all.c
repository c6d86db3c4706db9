#include "ops/all.h"

#include "ops/add.h"
#include "ops/attention.h"
#include "ops/binary.h"
#include "ops/codes.h"
#include "ops/conv.h"
#include "ops/convert.h"
#include "ops/copy.h"
#include "ops/custom.h"
#include "ops/depthwise.h"
#include "ops/function.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/norm.h"
#include "ops/pool.h"
#include "ops/recurrent.h"
#include "ops/reduce.h"
#include "ops/softmax.h"
#include "ops/spectrum.h"
#include "ops/table.h"
#include "ops/tflite_binary.h"
#include "ops/tflite_lstm.h"
#include "ops/tflite_softmax.h"
#include "ops/wide_attention.h"
#include "ops/wide_conv.h"

/* clang-format off */
const chimera_op *const chm_all_ops[] = {
    &chimera_op_add,
    &chimera_op_attention,
    &chimera_op_binary,
    &chimera_op_conv,
    &chimera_op_convert,
    &chimera_op_copy,
    &chimera_op_custom,
    &chimera_op_depthwise,
    &chimera_op_function,
    &chimera_op_gather,
    &chimera_op_matmul,
    &chimera_op_norm,
    &chimera_op_pool,
    &chimera_op_recurrent,
    &chimera_op_reduce,
    &chimera_op_softmax,
    &chimera_op_spectrum,
    &chimera_op_table,
    &chimera_op_tflite_binary,
    &chimera_op_tflite_lstm,
    &chimera_op_tflite_softmax,
    &chimera_op_wide_attention,
    &chimera_op_wide_conv,
    NULL,
};
/* clang-format on */

const char *chm_op_name(uint32_t code)
{
    static const char *const names[] = {
        [CHM_OP_CUSTOM] = "custom",
        [CHM_OP_COPY] = "copy",
        [CHM_OP_GATHER] = "gather",
        [CHM_OP_CONVERT] = "convert",
        [CHM_OP_TABLE] = "table",
        [CHM_OP_FUNCTION] = "function",
        [CHM_OP_ADD] = "add",
        [CHM_OP_BINARY] = "binary",
        [CHM_OP_REDUCE] = "reduce",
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
    };
    return code < sizeof names / sizeof *names ? names[code] : NULL;
}
