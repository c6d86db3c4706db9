/* Reads the options of a custom operator: a FlexBuffers map. Every access is checked. */
#ifndef CHM_FLEXBUFFER_H
#define CHM_FLEXBUFFER_H

#include "lib/compiler/tflite/flatbuffer.h"

/* The whole number or truth value under `key`. Fails unless there is one from `low` to `high`. */
int64_t chm_flex_integer(chm_flat_vector bytes, const char *key, int64_t low, int64_t high);

#endif
