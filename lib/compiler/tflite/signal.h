/* What the converters of TFLite Micro's Signal operators share. */
#ifndef CHM_TFL_SIGNAL_H
#define CHM_TFL_SIGNAL_H

#include "lib/compiler/ir/signal.h"
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/flexbuffer.h"

/* An input that is not empty and has this type. Integers are their stored values. */
chm_tensor *chm_tfl_signal_input(const chm_tfl_op *op, size_t input, chm_tfl_type type);

/* Sets an output that must have this type, in its declared shape if that holds as many values. */
void chm_tfl_signal_output(const chm_tfl_op *op, size_t output, chm_tfl_type type, chm_tensor *y);

/* An option that counts elements. */
static inline int64_t chm_tfl_signal_size(const chm_tfl_op *op, const char *key, int64_t least)
{
    return chm_flex_integer(op->custom_options, key, least, CHM_MAX_TENSOR_ELEMENTS);
}

#endif
