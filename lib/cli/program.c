/* From a program's arguments to its exit status. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/cli/columns.h"
#include "lib/cli/report.h"
#include "lib/system/system.h"

typedef struct program_call {
    chm_cli cli;
    const chm_command *const *commands;
    char *const *words;
    size_t count;
} program_call;

static bool mentions(const program_call *call, const char *flag)
{
    for (size_t i = 0; i < call->count && strcmp(call->words[i], "--") != 0; i++)
        if (strcmp(call->words[i], flag) == 0)
            return true;
    return false;
}

static const char *command_names(const program_call *call)
{
    chm_texts names = {0};
    for (const chm_command *const *command = call->commands; *command; command++)
        chm_append_text(call->cli.job, &names, (*command)->name);
    return chm_joined(call->cli.job, names);
}

static bool take_word(program_call *call, const char *word)
{
    if (call->count == 0 || strcmp(call->words[0], word) != 0)
        return false;
    call->words++;
    call->count--;
    return true;
}

static void take_command(program_call *call)
{
    chm_cli *cli = &call->cli;
    if (!call->commands[1])
        cli->command = call->commands[0];
    for (const chm_command *const *command = call->commands; !cli->command && *command; command++) {
        if (take_word(call, (*command)->name)) {
            cli->command = *command;
            cli->call = chm_text(cli->job, "%s %s", cli->program, (*command)->name);
        }
    }
}

static void dispatch(chm_job *job, void *argument)
{
    program_call *call = argument;
    chm_cli *cli = &call->cli;
    bool help = take_word(call, "help") || mentions(call, "--help") || mentions(call, "-h");
    take_command(call);
    if (help && cli->command) {
        chm_print_help(cli);
    } else if (help) {
        chm_print_overview(cli, call->commands);
    } else if (mentions(call, "--version")) {
        printf("%s %s\n", cli->program, CHIMERA_VERSION);
    } else if (cli->command) {
        chm_parse_arguments(cli, call->words, call->count);
        cli->command->run(cli);
    } else {
        const char *problem =
            call->count ? chm_text(job, "unknown command '%s'", call->words[0]) : "no command";
        chm_wrong_call(cli, chm_text(job, "%s; use one of %s", problem, command_names(call)));
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        chm_fail(job, "cannot write the results: %s", strerror(errno));
}

int chm_main(const char *program, const chm_command *const *commands, int argc, char **argv)
{
    if (!chm_os_start_program(&argc, &argv))
        return CHM_EXIT_FAILURE;
    program_call call = {
        .cli = {.job = chm_job_new(), .program = program, .call = program},
        .commands = commands,
        .words = argv + 1,
        .count = argc > 0 ? (size_t)argc - 1 : 0,
    };
    chm_cli *cli = &call.cli;
    cli->path = argc > 0 ? argv[0] : program;
    if (!cli->job) {
        fprintf(stderr, "%s: out of memory\n", program);
        return CHM_EXIT_FAILURE;
    }
    if (!chm_try(cli->job, dispatch, &call))
        chm_report_failure(cli);
    if (cli->status == CHM_EXIT_WRONG_CALL)
        fprintf(stderr, "See '%s --help'.\n", cli->call);
    chm_clear_progress(cli);
    chm_job_free(cli->job);
    return cli->status;
}
