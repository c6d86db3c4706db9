/* The converters that the operator table names, by the file that holds them. */
#ifndef CHM_TFL_CONVERTERS_H
#define CHM_TFL_CONVERTERS_H

#include "lib/compiler/tflite/importer.h"

/* ---- elementwise.c ---- */

/* Functions whose parameters their name fixes. */
typedef enum chm_tfl_fixed_function {
    CHM_TFL_RELU,
    CHM_TFL_RELU6,
    CHM_TFL_RELU_0_TO_1,
    CHM_TFL_RELU_N1_TO_1,
    CHM_TFL_ELU,
    CHM_TFL_NEG,
    CHM_TFL_NOT,
    CHM_TFL_RSQRT,
    CHM_TFL_SQRT,
    CHM_TFL_SQUARE
} chm_tfl_fixed_function;

/* A comparison is "less", with any of these. */
enum {
    CHM_TFL_EQUAL = 1,
    CHM_TFL_SWAPPED = 2,
    CHM_TFL_NEGATED = 4
};

chm_tfl_converter chm_tfl_function;   /* variant: a chm_function */
chm_tfl_converter chm_tfl_fixed;      /* variant: a chm_tfl_fixed_function */
chm_tfl_converter chm_tfl_arithmetic; /* variant: a chm_operator */
chm_tfl_converter chm_tfl_extreme;    /* likewise */
chm_tfl_converter chm_tfl_compare;
chm_tfl_converter chm_tfl_add_n;
chm_tfl_converter chm_tfl_atan2;
chm_tfl_converter chm_tfl_cast;
chm_tfl_converter chm_tfl_dequantize;
chm_tfl_converter chm_tfl_floor_div; /* variant: whether to give the remainder */
chm_tfl_converter chm_tfl_quantize;
chm_tfl_converter chm_tfl_select; /* variant: whether it is the older form */
chm_tfl_converter chm_tfl_squared_difference;

/* `yes` where the condition holds, and otherwise `no`. `quantisation` may be NULL. */
chm_tensor *chm_tfl_chosen(const chm_tfl_op *op, chm_tensor *condition, chm_tensor *yes,
                           chm_tensor *no, const chm_quantisation *quantisation);

/* ---- control.c ---- */

chm_tfl_converter chm_tfl_composite;
chm_tfl_converter chm_tfl_if;
chm_tfl_converter chm_tfl_while;

/* ---- layers.c ---- */

chm_tfl_converter chm_tfl_batch_matmul;
chm_tfl_converter chm_tfl_conv;
chm_tfl_converter chm_tfl_depthwise_conv;
chm_tfl_converter chm_tfl_fully_connected;
chm_tfl_converter chm_tfl_pool; /* variant: whether to average */
chm_tfl_converter chm_tfl_l2_pool;
chm_tfl_converter chm_tfl_transpose_conv;
chm_tfl_converter chm_tfl_transpose_conv_bias;

/* ---- reductions.c ---- */

chm_tfl_converter chm_tfl_reduce;   /* variant: a chm_reduction */
chm_tfl_converter chm_tfl_index_of; /* likewise */
chm_tfl_converter chm_tfl_l2_normalization;
chm_tfl_converter chm_tfl_softmax; /* variant: whether to take the logarithm */

/* ---- resize.c ---- */

chm_tfl_converter chm_tfl_resize_bilinear;
chm_tfl_converter chm_tfl_resize_nearest;

/* ---- shapes.c ---- */

chm_tfl_converter chm_tfl_batch_to_space;
chm_tfl_converter chm_tfl_broadcast_args;
chm_tfl_converter chm_tfl_broadcast_to;
chm_tfl_converter chm_tfl_depth_to_space;
chm_tfl_converter chm_tfl_expand_dims;
chm_tfl_converter chm_tfl_fill;
chm_tfl_converter chm_tfl_reshape;
chm_tfl_converter chm_tfl_shape; /* variant: whether to give only the rank */
chm_tfl_converter chm_tfl_space_to_batch;
chm_tfl_converter chm_tfl_space_to_depth;
chm_tfl_converter chm_tfl_squeeze;
chm_tfl_converter chm_tfl_tile;
chm_tfl_converter chm_tfl_transpose;
chm_tfl_converter chm_tfl_zeros_like;

/* A constant input that lists dimensions. */
chm_shape chm_tfl_shape_input(const chm_tfl_op *op, size_t input);

/* x with a new axis of length 1. */
chm_tensor *chm_tfl_with_axis(const chm_tfl_op *op, chm_tensor *x, int axis);

/* ---- parts.c ---- */

chm_tfl_converter chm_tfl_concatenation;
chm_tfl_converter chm_tfl_embedding_lookup;
chm_tfl_converter chm_tfl_gather;
chm_tfl_converter chm_tfl_pack;
chm_tfl_converter chm_tfl_pad; /* variant: whether to mirror */
chm_tfl_converter chm_tfl_reverse;
chm_tfl_converter chm_tfl_slice;
chm_tfl_converter chm_tfl_split;
chm_tfl_converter chm_tfl_split_v;
chm_tfl_converter chm_tfl_strided_slice;
chm_tfl_converter chm_tfl_unpack;

/* ---- indexing.c ---- */

chm_tfl_converter chm_tfl_gather_nd;
chm_tfl_converter chm_tfl_one_hot;
chm_tfl_converter chm_tfl_scatter_nd;
chm_tfl_converter chm_tfl_top_k;
chm_tfl_converter chm_tfl_update_slice;

/* ---- constants.c ---- */

chm_tfl_converter chm_tfl_bitwise; /* variant: whether to shift right, not xor */
chm_tfl_converter chm_tfl_cumsum;
chm_tfl_converter chm_tfl_product;
chm_tfl_converter chm_tfl_range;
chm_tfl_converter chm_tfl_sparse_to_dense;
chm_tfl_converter chm_tfl_where;

/* ---- lists.c ---- */

chm_tfl_converter chm_tfl_new_list;
chm_tfl_converter chm_tfl_set_item;
chm_tfl_converter chm_tfl_stack;

/* ---- complex.c ---- */

chm_tfl_converter chm_tfl_complex_part; /* variant: 1 for the real part, 2 for the imaginary */
chm_tfl_converter chm_tfl_fourier;
chm_tfl_converter chm_tfl_magnitude;

/* ---- signal.c, signal_bank.c and signal_buffers.c ---- */

chm_tfl_converter chm_tfl_signal_auto_scale;
chm_tfl_converter chm_tfl_signal_delay;
chm_tfl_converter chm_tfl_signal_energy;
chm_tfl_converter chm_tfl_signal_filter_bank;
chm_tfl_converter chm_tfl_signal_fourier; /* variant: whether it is the inverse */
chm_tfl_converter chm_tfl_signal_framer;
chm_tfl_converter chm_tfl_signal_gain_control;
chm_tfl_converter chm_tfl_signal_log;
chm_tfl_converter chm_tfl_signal_overlap_add;
chm_tfl_converter chm_tfl_signal_square_root;
chm_tfl_converter chm_tfl_signal_stacker;
chm_tfl_converter chm_tfl_signal_subtraction;
chm_tfl_converter chm_tfl_signal_window;

/* ---- variables.c, lstm.c and svdf.c ---- */

chm_tfl_converter chm_tfl_assign_variable;
chm_tfl_converter chm_tfl_call_once;
chm_tfl_converter chm_tfl_read_variable;
chm_tfl_converter chm_tfl_var_handle;
chm_tfl_converter chm_tfl_lstm;
chm_tfl_converter chm_tfl_svdf;

/* The first value of a variable tensor, in which an operator keeps its own state. */
chm_tensor *chm_tfl_state(const chm_tfl_op *op, size_t input, chm_shape shape);

/* The same for state that the file has no tensor for, with values of the same kind as `like`. */
chm_tensor *chm_tfl_hidden_state(const chm_tfl_op *op, const chm_tensor *like, chm_shape shape);

#endif
