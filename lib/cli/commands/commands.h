/* The commands of the chimera program, a file each. */
#ifndef CHM_COMMANDS_H
#define CHM_COMMANDS_H

#include "lib/cli/command.h"

extern const chm_command chm_bench_command;
extern const chm_command chm_compile_command;
extern const chm_command chm_cost_command;
extern const chm_command chm_inspect_command;
extern const chm_command chm_run_command;
extern const chm_command chm_validate_command;

/* The whole of a program that is `chimera bench` for one shipped graph. */
int chm_bench_main(const char *program, const char *graph, int argc, char **argv);

#endif
