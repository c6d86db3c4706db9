#include "lib/cli/commands/commands.h"

int main(int argc, char **argv)
{
    static const chm_command *const commands[] = {
        &chm_compile_command,
        &chm_run_command,
        &chm_validate_command,
        &chm_inspect_command,
        &chm_bench_command,
        &chm_cost_command,
        NULL,
    };
    return chm_main("chimera", commands, argc, argv);
}
