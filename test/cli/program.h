/* Runs the real program in the test's scratch folder, and reads what it prints. */
#ifndef CHM_TEST_PROGRAM_H
#define CHM_TEST_PROGRAM_H

#include "test/support/scratch.h"

#define PROGRAM "'" BUILD_ROOT "/chimera'"
#define WAVEFORMER "'" SOURCE_ROOT "/graphs/waveformer'"
#define ASVSPOOF "'" SOURCE_ROOT "/graphs/asvspoof'"
/* From 1x4 to 1x4, in floats. */
#define SMALL_MODEL "'" SOURCE_ROOT "/test/cases/tflite_two_signatures/model.tflite'"
/* Needs no calibration. */
#define QUANTISED_MODEL "'" SOURCE_ROOT "/test/cases/qlinear_softmax_axis/model.onnx'"

typedef struct outcome {
    int status;
    const char *out;
    const char *err;
} outcome;

outcome shell(const char *command);

/* The program with these arguments, as a shell would split them. */
outcome call(const char *arguments);

/* Its stdout, after checking that it succeeds with nothing on stderr. */
const char *output_of(const char *arguments);

/* Checks the exit status, and that stderr has the words. */
void expect_message(const char *arguments, int status, const char *words);
void expect_within(const char *text, const char *words);

/* The number after the first "key": in JSON. */
double json_number(const char *json, const char *key);

/* Checks all the numbers of the arrays named `key`, one array after another. */
void expect_numbers(const char *json, const char *key, const double *expected, size_t count);

#define EXPECT_Y(json, ...)                                                                        \
    expect_numbers(json, "y", (double[]){__VA_ARGS__},                                             \
                   sizeof((double[]){__VA_ARGS__}) / sizeof(double))

/* ---- Files for it ---- */

/* `type` is like "f4". */
void save_npy(const char *name, const char *type, chm_shape shape, const double *values);

/* Compiles in FixedPoint32 for inputs within +-100. */
void save_graph(const char *name, const chm_graph *graph, chm_texts labels);

/* A graph whose output "y" is its input "x", which is audio if it has a sample rate. */
void save_echo(const char *name, chm_shape shape, uint32_t sample_rate);

/* 0, 1, 2 and so on. */
double *counting(size_t count);

#endif
