/* Checks every back end's kernels against portable C, through the ops that use them.
 *
 * A subject draws a random node: parameters, operands and their contents. The harness runs it on
 * each back end, whole and slice by slice, at odd alignments, with guard bytes around every buffer
 * and noise in scratch and outputs, and with its output over an input, and compares all bytes. It
 * needs no heap, no floating point and no test framework, so it also runs on the microcontrollers.
 *
 * To cover a new op, write a subject beside this file and list it in subjects.c. */
#ifndef CHM_HARNESS_H
#define CHM_HARNESS_H

#include "ops/core/op.h"

typedef struct trial trial;

typedef struct subject {
    const char *name;
    const chimera_op *op;
    /* Draws a node that passes the op's check. `typical` asks for a fixed, realistic size, to be
     * timed. All operands together should stay under 400 KB, and usually far under. */
    void (*draw)(trial *t, bool typical);
} subject;

/* Ends with NULL. */
extern const subject *const subjects[];

/* ---- For subjects ---- */

/* From `low` to `high`, inclusive. */
int32_t draw_between(trial *t, int32_t low, int32_t high);
bool draw_one_in(trial *t, int32_t n);

/* Zeroed parameters. */
void *draw_params(trial *t, size_t bytes);

/* An operand of `count` random elements, in some trials only the type's extremes. The subject may
 * then change them. */
void *draw_operand(trial *t, uint32_t index, chimera_type type, size_t count);

/* Shrinks an int8 operand towards 0, or -128 if `rectified`, but for one pair in `rarity`. */
void calm_operand(trial *t, uint32_t index, bool rectified, uint32_t rarity);

/* Has the node also run with output 0 over an operand, as the memory plan may place it: `lag` bytes
 * before the operand's start, or exactly on it if their elements are as many and as large. */
void draw_trailing(trial *t, uint32_t operand, uint32_t lag);
void draw_in_place(trial *t, uint32_t operand);

/* The units of work, such as MACs or elements, that timings are divided by. */
void draw_work(trial *t, uint32_t units);

/* ---- For drivers ---- */

/* NULL if all back ends agree on the node that `seed` draws; otherwise what went wrong, with the
 * back end in `*culprit`. */
const char *harness_check(const subject *s, uint32_t seed, chm_backend *culprit);

/* The least time of `repeats` runs of the typical node, in the clock's unit. */
uint64_t harness_time(const subject *s, chm_backend backend, uint64_t (*clock)(void),
                      uint32_t repeats, uint32_t *units);

#endif
