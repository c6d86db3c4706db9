/* Sizes past which the host tools refuse a job at once. docs/limits.md states them for users. */
#ifndef CHM_LIMITS_H
#define CHM_LIMITS_H

enum {
    CHM_MAX_MODEL_BYTES = 512 << 20,
    CHM_MAX_MEMORY_MIB = 8192,
    CHM_MAX_NODES = 100000,
    CHM_MAX_PORTS = 4096,
    CHM_MAX_THREADS = 256,
    CHM_MAX_RANK = 8,
    CHM_MAX_TENSOR_ELEMENTS = 1 << 26,
    CHM_MAX_OPERATIONS_LOG2 = 38, /* in one run */
    CHM_MAX_NESTING = 32,
    CHM_MAX_AUDIO_SECONDS = 24 * 3600,
    CHM_MIN_AUDIO_RATE = 100,
    CHM_MAX_AUDIO_RATE = 768000,
};

#endif
