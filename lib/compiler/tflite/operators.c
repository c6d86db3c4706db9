#include "lib/compiler/tflite/operators.h"

#include "lib/compiler/tflite/converters.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const chm_tfl_operator chm_tfl_operators[] = {
    {"ABS", chm_tfl_function, CHM_TFL_COMPUTED, 0, CHM_ABS, NULL},
    {"ADD", chm_tfl_arithmetic, CHM_TFL_COMPUTED, 11, CHM_ADD, NULL},
    {"ADD_N", chm_tfl_add_n, CHM_TFL_REFUSED, 0, 0, NULL},
    {"ARG_MAX", chm_tfl_index_of, CHM_TFL_REFUSED, 0, CHM_ARGMAX, NULL},
    {"ARG_MIN", chm_tfl_index_of, CHM_TFL_REFUSED, 0, CHM_ARGMIN, NULL},
    {"ASSIGN_VARIABLE", chm_tfl_assign_variable, CHM_TFL_MOVED, 0, 0,
     "A variable keeps its shape."},
    {"ATAN2", chm_tfl_atan2, CHM_TFL_REFUSED, 0, 0, NULL},
    {"AVERAGE_POOL_2D", chm_tfl_pool, CHM_TFL_COMPUTED, 5, true, NULL},
    {"BATCH_MATMUL", chm_tfl_batch_matmul, CHM_TFL_COMPUTED, 101, 0, NULL},
    {"BATCH_TO_SPACE_ND", chm_tfl_batch_to_space, CHM_TFL_MOVED, 0, 0, NULL},
    {"BITWISE_XOR", chm_tfl_bitwise, CHM_TFL_REFUSED, 0, false, "Constant inputs."},
    {"BROADCAST_ARGS", chm_tfl_broadcast_args, CHM_TFL_REFUSED, 0, 0, NULL},
    {"BROADCAST_TO", chm_tfl_broadcast_to, CHM_TFL_MOVED, 0, 0, NULL},
    {"CALL_ONCE", chm_tfl_call_once, CHM_TFL_REFUSED, 103, 0,
     "One, which sets variables to constants."},
    {"CAST", chm_tfl_cast, CHM_TFL_REFUSED, 0, 0, "Narrowing does not wrap."},
    {"CEIL", chm_tfl_function, CHM_TFL_REFUSED, 0, CHM_CEIL, NULL},
    {"COMPLEX_ABS", chm_tfl_magnitude, CHM_TFL_REFUSED, 0, 0, NULL},
    {"CONCATENATION", chm_tfl_concatenation, CHM_TFL_COMPUTED, 10, 0, "No fused activation."},
    {"CONV_2D", chm_tfl_conv, CHM_TFL_COMPUTED, 1, 0, "Constant weights."},
    {"COS", chm_tfl_function, CHM_TFL_REFUSED, 0, CHM_COS, NULL},
    {"CUMSUM", chm_tfl_cumsum, CHM_TFL_REFUSED, 102, 0, "Constant inputs."},
    {"DENSIFY", chm_tfl_dequantize, CHM_TFL_COMPUTED, 0, 0, NULL},
    {"DEPTHWISE_CONV_2D", chm_tfl_depthwise_conv, CHM_TFL_COMPUTED, 2, 0, "Constant weights."},
    {"DEPTH_TO_SPACE", chm_tfl_depth_to_space, CHM_TFL_MOVED, 94, 0, NULL},
    {"DEQUANTIZE", chm_tfl_dequantize, CHM_TFL_REFUSED, 0, 0, NULL},
    {"DIV", chm_tfl_arithmetic, CHM_TFL_REFUSED, 29, CHM_DIV, NULL},
    {"DYNAMIC_UPDATE_SLICE", chm_tfl_update_slice, CHM_TFL_MOVED, 0, 0, NULL},
    {"ELU", chm_tfl_fixed, CHM_TFL_COMPUTED, 0, CHM_TFL_ELU, NULL},
    {"EMBEDDING_LOOKUP", chm_tfl_embedding_lookup, CHM_TFL_MOVED, 0, 0, NULL},
    {"EQUAL", chm_tfl_compare, CHM_TFL_REFUSED, 0, CHM_TFL_EQUAL, NULL},
    {"EXP", chm_tfl_function, CHM_TFL_COMPUTED, 0, CHM_EXP, NULL},
    {"EXPAND_DIMS", chm_tfl_expand_dims, CHM_TFL_MOVED, 0, 0, NULL},
    {"FILL", chm_tfl_fill, CHM_TFL_MOVED, 0, 0, NULL},
    {"FLOOR", chm_tfl_function, CHM_TFL_REFUSED, 0, CHM_FLOOR, NULL},
    {"FLOOR_DIV", chm_tfl_floor_div, CHM_TFL_REFUSED, 0, false, NULL},
    {"FLOOR_MOD", chm_tfl_floor_div, CHM_TFL_REFUSED, 0, true, NULL},
    {"FULLY_CONNECTED", chm_tfl_fully_connected, CHM_TFL_COMPUTED, 8, 0,
     "Weights not shuffled. Rounds as TensorFlow 2.19 and TFLite Micro do; LiteRT 2.4 differs."},
    {"GATHER", chm_tfl_gather, CHM_TFL_MOVED, 23, 0, "batch_dims is 0."},
    {"GATHER_ND", chm_tfl_gather_nd, CHM_TFL_MOVED, 0, 0, NULL},
    {"GELU", chm_tfl_function, CHM_TFL_COMPUTED, 116, CHM_GELU, NULL},
    {"GREATER", chm_tfl_compare, CHM_TFL_REFUSED, 0, CHM_TFL_SWAPPED, NULL},
    {"GREATER_EQUAL", chm_tfl_compare, CHM_TFL_REFUSED, 0, CHM_TFL_NEGATED, NULL},
    {"HARD_SWISH", chm_tfl_function, CHM_TFL_COMPUTED, 0, CHM_HARD_SWISH, NULL},
    {"IF", chm_tfl_if, CHM_TFL_COMPUTED, 92, 0,
     "No state. On data, both branches run, and must give one shape."},
    {"IMAG", chm_tfl_complex_part, CHM_TFL_REFUSED, 0, 2, NULL},
    {"L2_NORMALIZATION", chm_tfl_l2_normalization, CHM_TFL_COMPUTED, 12, 0, "No fused activation."},
    {"L2_POOL_2D", chm_tfl_l2_pool, CHM_TFL_REFUSED, 5, 0, NULL},
    {"LEAKY_RELU", chm_tfl_function, CHM_TFL_COMPUTED, 75, CHM_LEAKY, NULL},
    {"LESS", chm_tfl_compare, CHM_TFL_REFUSED, 0, 0, NULL},
    {"LESS_EQUAL", chm_tfl_compare, CHM_TFL_REFUSED, 0, CHM_TFL_SWAPPED | CHM_TFL_NEGATED, NULL},
    {"LOG", chm_tfl_function, CHM_TFL_COMPUTED, 0, CHM_LOG, NULL},
    {"LOGICAL_AND", chm_tfl_extreme, CHM_TFL_REFUSED, 0, CHM_MIN, NULL},
    {"LOGICAL_NOT", chm_tfl_fixed, CHM_TFL_REFUSED, 0, CHM_TFL_NOT, NULL},
    {"LOGICAL_OR", chm_tfl_extreme, CHM_TFL_REFUSED, 0, CHM_MAX, NULL},
    {"LOGISTIC", chm_tfl_function, CHM_TFL_COMPUTED, 0, CHM_SIGMOID, NULL},
    {"LOG_SOFTMAX", chm_tfl_softmax, CHM_TFL_REFUSED, 0, true, NULL},
    {"MAXIMUM", chm_tfl_extreme, CHM_TFL_COMPUTED, 0, CHM_MAX, NULL},
    {"MAX_POOL_2D", chm_tfl_pool, CHM_TFL_COMPUTED, 5, false, NULL},
    {"MEAN", chm_tfl_reduce, CHM_TFL_COMPUTED, 27, CHM_MEAN, NULL},
    {"MINIMUM", chm_tfl_extreme, CHM_TFL_COMPUTED, 0, CHM_MIN, NULL},
    {"MIRROR_PAD", chm_tfl_pad, CHM_TFL_MOVED, 77, true, NULL},
    {"MUL", chm_tfl_arithmetic, CHM_TFL_COMPUTED, 21, CHM_MUL, NULL},
    {"NEG", chm_tfl_fixed, CHM_TFL_REFUSED, 0, CHM_TFL_NEG, NULL},
    {"NOT_EQUAL", chm_tfl_compare, CHM_TFL_REFUSED, 0, CHM_TFL_EQUAL | CHM_TFL_NEGATED, NULL},
    {"ONE_HOT", chm_tfl_one_hot, CHM_TFL_REFUSED, 61, 0, NULL},
    {"PACK", chm_tfl_pack, CHM_TFL_MOVED, 59, 0, NULL},
    {"PAD", chm_tfl_pad, CHM_TFL_MOVED, 0, false, NULL},
    {"PADV2", chm_tfl_pad, CHM_TFL_MOVED, 0, false, "A constant value."},
    {"POW", chm_tfl_arithmetic, CHM_TFL_REFUSED, 0, CHM_POW, NULL},
    {"PRELU", chm_tfl_arithmetic, CHM_TFL_COMPUTED, 0, CHM_PRELU, NULL},
    {"QUANTIZE", chm_tfl_quantize, CHM_TFL_COMPUTED, 0, 0,
     "From float, a value within FixedPoint32's precision of a tie may round the other way."},
    {"RANGE", chm_tfl_range, CHM_TFL_REFUSED, 0, 0, "Constant inputs."},
    {"RANK", chm_tfl_shape, CHM_TFL_REFUSED, 0, true, NULL},
    {"READ_VARIABLE", chm_tfl_read_variable, CHM_TFL_MOVED, 0, 0, NULL},
    {"REAL", chm_tfl_complex_part, CHM_TFL_REFUSED, 0, 1, NULL},
    {"REDUCE_ALL", chm_tfl_reduce, CHM_TFL_REFUSED, 27, CHM_SMALLEST, NULL},
    {"REDUCE_ANY", chm_tfl_reduce, CHM_TFL_REFUSED, 27, CHM_LARGEST, NULL},
    {"REDUCE_MAX", chm_tfl_reduce, CHM_TFL_MOVED, 27, CHM_LARGEST, NULL},
    {"REDUCE_MIN", chm_tfl_reduce, CHM_TFL_MOVED, 27, CHM_SMALLEST, NULL},
    {"REDUCE_PROD", chm_tfl_product, CHM_TFL_REFUSED, 27, 0, "Constant inputs."},
    {"RELU", chm_tfl_fixed, CHM_TFL_COMPUTED, 0, CHM_TFL_RELU, NULL},
    {"RELU6", chm_tfl_fixed, CHM_TFL_COMPUTED, 0, CHM_TFL_RELU6, NULL},
    {"RELU_0_TO_1", chm_tfl_fixed, CHM_TFL_COMPUTED, 0, CHM_TFL_RELU_0_TO_1, NULL},
    {"RELU_N1_TO_1", chm_tfl_fixed, CHM_TFL_COMPUTED, 0, CHM_TFL_RELU_N1_TO_1, NULL},
    {"RESHAPE", chm_tfl_reshape, CHM_TFL_MOVED, 17, 0, NULL},
    {"RESIZE_BILINEAR", chm_tfl_resize_bilinear, CHM_TFL_COMPUTED, 15, 0,
     "uint8 is within one step, since TFLite computes it in float."},
    {"RESIZE_NEAREST_NEIGHBOR", chm_tfl_resize_nearest, CHM_TFL_MOVED, 74, 0, NULL},
    {"REVERSE_V2", chm_tfl_reverse, CHM_TFL_MOVED, 0, 0, NULL},
    {"RFFT2D", chm_tfl_fourier, CHM_TFL_REFUSED, 0, 0,
     "Its result may be moved about, and then goes to COMPLEX_ABS, REAL or IMAG."},
    {"RIGHT_SHIFT", chm_tfl_bitwise, CHM_TFL_REFUSED, 0, true, "Constant inputs."},
    {"ROUND", chm_tfl_function, CHM_TFL_REFUSED, 0, CHM_ROUND, NULL},
    {"RSQRT", chm_tfl_fixed, CHM_TFL_COMPUTED, 0, CHM_TFL_RSQRT, NULL},
    {"SCATTER_ND", chm_tfl_scatter_nd, CHM_TFL_REFUSED, 0, 0, NULL},
    {"SELECT", chm_tfl_select, CHM_TFL_COMPUTED, 0, true, NULL},
    {"SELECT_V2", chm_tfl_select, CHM_TFL_COMPUTED, 0, false, NULL},
    {"SHAPE", chm_tfl_shape, CHM_TFL_REFUSED, 0, 0, NULL},
    {"SIGN", chm_tfl_function, CHM_TFL_REFUSED, 0, CHM_SIGN, NULL},
    {"SIN", chm_tfl_function, CHM_TFL_REFUSED, 0, CHM_SIN, NULL},
    {"SLICE", chm_tfl_slice, CHM_TFL_MOVED, 0, 0, NULL},
    {"SOFTMAX", chm_tfl_softmax, CHM_TFL_COMPUTED, 9, false, NULL},
    {"SPACE_TO_BATCH_ND", chm_tfl_space_to_batch, CHM_TFL_MOVED, 0, 0, NULL},
    {"SPACE_TO_DEPTH", chm_tfl_space_to_depth, CHM_TFL_MOVED, 19, 0, NULL},
    {"SPARSE_TO_DENSE", chm_tfl_sparse_to_dense, CHM_TFL_REFUSED, 0, 0, "Constant indices."},
    {"SPLIT", chm_tfl_split, CHM_TFL_MOVED, 0, 0, NULL},
    {"SPLIT_V", chm_tfl_split_v, CHM_TFL_MOVED, 0, 0, NULL},
    {"SQRT", chm_tfl_fixed, CHM_TFL_COMPUTED, 0, CHM_TFL_SQRT, NULL},
    {"SQUARE", chm_tfl_fixed, CHM_TFL_REFUSED, 0, CHM_TFL_SQUARE, NULL},
    {"SQUARED_DIFFERENCE", chm_tfl_squared_difference, CHM_TFL_COMPUTED, 0, 0, NULL},
    {"SQUEEZE", chm_tfl_squeeze, CHM_TFL_MOVED, 30, 0, NULL},
    {"STABLEHLO_COMPOSITE", chm_tfl_composite, CHM_TFL_COMPUTED, CHM_TFL_NEWER_OPTIONS + 21, 0,
     "By its decomposition."},
    {"STRIDED_SLICE", chm_tfl_strided_slice, CHM_TFL_MOVED, 32, 0, NULL},
    {"SUB", chm_tfl_arithmetic, CHM_TFL_COMPUTED, 28, CHM_SUB, NULL},
    {"SUM", chm_tfl_reduce, CHM_TFL_COMPUTED, 27, CHM_SUM, NULL},
    {"SVDF", chm_tfl_svdf, CHM_TFL_COMPUTED, 6, 0, NULL},
    {"TANH", chm_tfl_function, CHM_TFL_COMPUTED, 0, CHM_TANH, NULL},
    {"TILE", chm_tfl_tile, CHM_TFL_MOVED, 0, 0, NULL},
    {"TOPK_V2", chm_tfl_top_k, CHM_TFL_MOVED, 0, 0, "A constant k."},
    {"TRANSPOSE", chm_tfl_transpose, CHM_TFL_MOVED, 0, 0, NULL},
    {"TRANSPOSE_CONV", chm_tfl_transpose_conv, CHM_TFL_COMPUTED, 49, 0, "Constant weights."},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", chm_tfl_lstm, CHM_TFL_COMPUTED, 71, 0,
     "Float, hybrid or int8, with tanh; no peepholes, projection, layer norm or coupled gates."},
    {"UNPACK", chm_tfl_unpack, CHM_TFL_MOVED, 64, 0, NULL},
    {"VAR_HANDLE", chm_tfl_var_handle, CHM_TFL_REFUSED, 111, 0, NULL},
    {"WHERE", chm_tfl_where, CHM_TFL_REFUSED, 0, 0, "Constant inputs."},
    {"WHILE", chm_tfl_while, CHM_TFL_COMPUTED, 93, 0,
     "A fixed number of trips, and no state. An LSTM, GRU or plain RNN becomes one op; others "
     "unroll."},
    {"ZEROS_LIKE", chm_tfl_zeros_like, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator Convolution2DTransposeBias", chm_tfl_transpose_conv_bias, CHM_TFL_REFUSED, 0,
     0, "MediaPipe's. Constant weights."},
    {"custom operator FlexTensorListReserve", chm_tfl_new_list, CHM_TFL_REFUSED, 0, 0,
     "A constant length."},
    {"custom operator FlexTensorListSetItem", chm_tfl_set_item, CHM_TFL_REFUSED, 0, 0,
     "A constant index."},
    {"custom operator FlexTensorListStack", chm_tfl_stack, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalDelay", chm_tfl_signal_delay, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalEnergy", chm_tfl_signal_energy, CHM_TFL_REFUSED, 0, 0,
     "Bins outside its range are 0."},
    {"custom operator SignalFftAutoScale", chm_tfl_signal_auto_scale, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalFilterBank", chm_tfl_signal_filter_bank, CHM_TFL_REFUSED, 0, 0,
     "Constant filters."},
    {"custom operator SignalFilterBankLog", chm_tfl_signal_log, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalFilterBankSpectralSubtraction", chm_tfl_signal_subtraction,
     CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalFilterBankSquareRoot", chm_tfl_signal_square_root, CHM_TFL_REFUSED, 0,
     0, NULL},
    {"custom operator SignalFramer", chm_tfl_signal_framer, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalIrfft", chm_tfl_signal_fourier, CHM_TFL_REFUSED, 0, true,
     "As SignalRfft."},
    {"custom operator SignalOverlapAdd", chm_tfl_signal_overlap_add, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalPCAN", chm_tfl_signal_gain_control, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalRfft", chm_tfl_signal_fourier, CHM_TFL_REFUSED, 0, false,
     "In integers, a length with no prime factor above 5."},
    {"custom operator SignalStacker", chm_tfl_signal_stacker, CHM_TFL_REFUSED, 0, 0, NULL},
    {"custom operator SignalWindow", chm_tfl_signal_window, CHM_TFL_REFUSED, 0, 0, NULL},
};

const size_t chm_tfl_operator_count = sizeof chm_tfl_operators / sizeof *chm_tfl_operators;

/* The schema's BuiltinOperator, in order. */
/* clang-format off */
static const char *const builtin_names[] = {
    "ADD", "AVERAGE_POOL_2D", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D", "DEPTH_TO_SPACE",
    "DEQUANTIZE", "EMBEDDING_LOOKUP", "FLOOR", "FULLY_CONNECTED", "HASHTABLE_LOOKUP",
    "L2_NORMALIZATION", "L2_POOL_2D", "LOCAL_RESPONSE_NORMALIZATION", "LOGISTIC", "LSH_PROJECTION",
    "LSTM", "MAX_POOL_2D", "MUL", "RELU", "RELU_N1_TO_1", "RELU6", "RESHAPE", "RESIZE_BILINEAR",
    "RNN", "SOFTMAX", "SPACE_TO_DEPTH", "SVDF", "TANH", "CONCAT_EMBEDDINGS", "SKIP_GRAM", "CALL",
    "CUSTOM", "EMBEDDING_LOOKUP_SPARSE", "PAD", "UNIDIRECTIONAL_SEQUENCE_RNN", "GATHER",
    "BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND", "TRANSPOSE", "MEAN", "SUB", "DIV", "SQUEEZE",
    "UNIDIRECTIONAL_SEQUENCE_LSTM", "STRIDED_SLICE", "BIDIRECTIONAL_SEQUENCE_RNN", "EXP", "TOPK_V2",
    "SPLIT", "LOG_SOFTMAX", "DELEGATE", "BIDIRECTIONAL_SEQUENCE_LSTM", "CAST", "PRELU", "MAXIMUM",
    "ARG_MAX", "MINIMUM", "LESS", "NEG", "PADV2", "GREATER", "GREATER_EQUAL", "LESS_EQUAL",
    "SELECT", "SLICE", "SIN", "TRANSPOSE_CONV", "SPARSE_TO_DENSE", "TILE", "EXPAND_DIMS", "EQUAL",
    "NOT_EQUAL", "LOG", "SUM", "SQRT", "RSQRT", "SHAPE", "POW", "ARG_MIN", "FAKE_QUANT",
    "REDUCE_PROD", "REDUCE_MAX", "PACK", "LOGICAL_OR", "ONE_HOT", "LOGICAL_AND", "LOGICAL_NOT",
    "UNPACK", "REDUCE_MIN", "FLOOR_DIV", "REDUCE_ANY", "SQUARE", "ZEROS_LIKE", "FILL", "FLOOR_MOD",
    "RANGE", "RESIZE_NEAREST_NEIGHBOR", "LEAKY_RELU", "SQUARED_DIFFERENCE", "MIRROR_PAD", "ABS",
    "SPLIT_V", "UNIQUE", "CEIL", "REVERSE_V2", "ADD_N", "GATHER_ND", "COS", "WHERE", "RANK", "ELU",
    "REVERSE_SEQUENCE", "MATRIX_DIAG", "QUANTIZE", "MATRIX_SET_DIAG", "ROUND", "HARD_SWISH", "IF",
    "WHILE", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5", "SCATTER_ND", "SELECT_V2",
    "DENSIFY", "SEGMENT_SUM", "BATCH_MATMUL", "PLACEHOLDER_FOR_GREATER_OP_CODES", "CUMSUM",
    "CALL_ONCE", "BROADCAST_TO", "RFFT2D", "CONV_3D", "IMAG", "REAL", "COMPLEX_ABS", "HASHTABLE",
    "HASHTABLE_FIND", "HASHTABLE_IMPORT", "HASHTABLE_SIZE", "REDUCE_ALL", "CONV_3D_TRANSPOSE",
    "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "BROADCAST_ARGS", "RANDOM_STANDARD_NORMAL",
    "BUCKETIZE", "RANDOM_UNIFORM", "MULTINOMIAL", "GELU", "DYNAMIC_UPDATE_SLICE", "RELU_0_TO_1",
    "UNSORTED_SEGMENT_PROD", "UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_SUM", "ATAN2",
    "UNSORTED_SEGMENT_MIN", "SIGN", "BITCAST", "BITWISE_XOR", "RIGHT_SHIFT",
    "STABLEHLO_LOGISTIC", "STABLEHLO_ADD", "STABLEHLO_DIVIDE", "STABLEHLO_MULTIPLY",
    "STABLEHLO_MAXIMUM", "STABLEHLO_RESHAPE", "STABLEHLO_CLAMP", "STABLEHLO_CONCATENATE",
    "STABLEHLO_BROADCAST_IN_DIM", "STABLEHLO_CONVOLUTION", "STABLEHLO_SLICE",
    "STABLEHLO_CUSTOM_CALL", "STABLEHLO_REDUCE", "STABLEHLO_ABS", "STABLEHLO_AND",
    "STABLEHLO_COSINE", "STABLEHLO_EXPONENTIAL", "STABLEHLO_FLOOR", "STABLEHLO_LOG",
    "STABLEHLO_MINIMUM", "STABLEHLO_NEGATE", "STABLEHLO_OR", "STABLEHLO_POWER",
    "STABLEHLO_REMAINDER", "STABLEHLO_RSQRT", "STABLEHLO_SELECT", "STABLEHLO_SUBTRACT",
    "STABLEHLO_TANH", "STABLEHLO_SCATTER", "STABLEHLO_COMPARE", "STABLEHLO_CONVERT",
    "STABLEHLO_DYNAMIC_SLICE", "STABLEHLO_DYNAMIC_UPDATE_SLICE", "STABLEHLO_PAD", "STABLEHLO_IOTA",
    "STABLEHLO_DOT_GENERAL", "STABLEHLO_REDUCE_WINDOW", "STABLEHLO_SORT", "STABLEHLO_WHILE",
    "STABLEHLO_GATHER", "STABLEHLO_TRANSPOSE", "DILATE", "STABLEHLO_RNG_BIT_GENERATOR",
    "REDUCE_WINDOW", "STABLEHLO_COMPOSITE", "STABLEHLO_SHIFT_LEFT", "STABLEHLO_CBRT",
    "STABLEHLO_CASE",
};
/* clang-format on */

const char *chm_tfl_operator_name(chm_flat_table code)
{
    enum {
        OLD_CODE = 0,
        CUSTOM_NAME = 1,
        NEW_CODE = 3,
        CUSTOM = 32
    };
    /* The code outgrew its byte. Old files have only the first field, and the larger counts. */
    const int64_t small = chm_flat_integer(code, OLD_CODE, 1, 0);
    const int64_t large = chm_flat_integer(code, NEW_CODE, 4, 0);
    const int64_t number = small > large ? small : large;
    if (number == CUSTOM)
        return chm_text(code.file->job, "custom operator %s", chm_flat_text(code, CUSTOM_NAME));
    if ((uint64_t)number >= sizeof builtin_names / sizeof *builtin_names)
        return chm_text(code.file->job, "operator number %" PRId64, number);
    return builtin_names[number];
}

bool chm_tfl_is_signal(const char *name)
{
    static const char prefix[] = "custom operator Signal";
    return strncmp(name, prefix, sizeof prefix - 1) == 0;
}

/* The bits of a uint32 may be moved as those of an int32, but not compared or computed with. */
int chm_tfl_unsigned_bits(const chm_tfl_operator *row)
{
    if (chm_tfl_is_signal(row->name))
        return 64;
    const bool compares = row->convert == chm_tfl_reduce || row->convert == chm_tfl_top_k;
    const bool moves = row->quantised == CHM_TFL_MOVED || row->convert == chm_tfl_concatenation;
    return row->convert == chm_tfl_cast || (moves && !compares) ? 32 : 0;
}

static int by_name(const void *name, const void *row)
{
    return strcmp(name, ((const chm_tfl_operator *)row)->name);
}

const chm_tfl_operator *chm_tfl_find_operator(const char *name)
{
    return bsearch(name, chm_tfl_operators, chm_tfl_operator_count, sizeof *chm_tfl_operators,
                   by_name);
}
