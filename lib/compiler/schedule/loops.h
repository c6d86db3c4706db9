/* For building loops out of a program's instructions. */
#ifndef CHM_SCHEDULE_LOOPS_H
#define CHM_SCHEDULE_LOOPS_H

#include "lib/compiler/program/program.h"
#include "ops/loop/loop.h"
#include "ops/loop/strip.h"

/* A program with the same buffers and no instructions yet. Adding to it leaves `program` as it is,
 * but planning it moves the buffers and instructions that they share. */
chm_program *chm_program_like(chm_job *job, const chm_program *program);

void chm_append_instruction(chm_program *program, chm_instruction *instruction);

/* chm_add_instruction, under the name of another instruction. */
chm_instruction *chm_add_for(chm_program *program, const chm_instruction *origin, uint32_t op,
                             const void *params, size_t params_bytes, chm_buffer *const *operands,
                             size_t operand_count);

chm_instruction *chm_add_strip(chm_program *program, const chm_instruction *origin,
                               chm_strip_params params, chm_buffer *output, chm_buffer *input);

/* `bytes` of a buffer from byte `first`, in a format of the same width or within bytes. */
chm_buffer *chm_bytes_of(chm_program *program, chm_buffer *whole, chm_format format, int64_t first,
                         int64_t bytes);

/* Starts a loop, and returns its place in the program. */
size_t chm_open_loop(chm_program *program, const chm_instruction *origin, uint32_t trips);

/* Makes all the instructions since then its body. */
void chm_close_loop(chm_program *program, size_t loop);

#endif
