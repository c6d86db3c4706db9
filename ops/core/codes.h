/* Op numbers. Blobs store them, so a number never changes its meaning. */
#ifndef CHM_CODES_H
#define CHM_CODES_H

enum {
    CHM_OP_CUSTOM = 1,
    CHM_OP_COPY = 2,
    CHM_OP_GATHER = 3,
    CHM_OP_CONVERT = 4,
    CHM_OP_TABLE = 5,
    CHM_OP_FUNCTION = 6,
    CHM_OP_ADD = 7,
    CHM_OP_BINARY = 8,
    CHM_OP_REDUCE = 9,
    CHM_OP_POOL = 10,
    CHM_OP_CONV = 11,
    CHM_OP_DEPTHWISE = 12,
    CHM_OP_WIDE_CONV = 13,
    CHM_OP_MATMUL = 14,
    CHM_OP_SOFTMAX = 15,
    CHM_OP_NORM = 16,
    CHM_OP_ATTENTION = 17,
    CHM_OP_RECURRENT = 18,
    CHM_OP_SPECTRUM = 19,
    CHM_OP_TFLITE_BINARY = 20,
    CHM_OP_TFLITE_SOFTMAX = 21,
    CHM_OP_TFLITE_LSTM = 22,
    CHM_OP_WIDE_ATTENTION = 23,
    CHM_OP_DENSE = 24,
    CHM_OP_PRECISE_ATTENTION = 25,
    CHM_OP_WIDE_MASKED_ATTENTION = 26,
    CHM_OP_TOP_K = 30,
    CHM_OP_SCATTER = 31,
};

#endif
