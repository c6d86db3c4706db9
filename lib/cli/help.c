#include <stdio.h>
#include <string.h>

#include "lib/cli/command.h"

enum {
    HELP_COLUMN = 26,
    PAGE_WIDTH = 80
};

/* Goes on from `column`, and breaks lines back to it. */
static void print_wrapped(const char *text, int column)
{
    int used = column;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (used > column && used + 1 + length > PAGE_WIDTH)
            used = printf("\n%*s", column, "") - 1;
        used += printf("%s%.*s", used > column ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            used = printf("\n%*s", column, "") - 1;
        text += *text != 0;
    }
    putchar('\n');
}

static void print_entry(const char *name, const char *value, const char *help, int column)
{
    int used = printf("  %s %s", name, value ? value : "");
    if (used + 1 >= column) {
        putchar('\n');
        used = 0;
    }
    printf("%*s", column - used, "");
    print_wrapped(help, column);
}

void chm_print_overview(const chm_cli *cli, const chm_command *const *commands)
{
    printf("Usage: %s COMMAND [ARGUMENT]...\n\n", cli->program);
    puts("Compiles ONNX and TFLite models to integer graphs, and runs them.\n\nCommands:");
    for (; *commands; commands++)
        print_entry((*commands)->name, NULL, (*commands)->summary, 13);
    printf("\n'%s COMMAND --help' describes a command; '%s --version' gives the\nrelease. ",
           cli->program, cli->program);
    puts("The exit status is 0, 1 for a failure, or 2 for a wrong call.");
}

void chm_print_help(const chm_cli *cli)
{
    const chm_command *command = cli->command;
    printf("Usage: %s %s%s[OPTION]...\n\n", cli->call, command->operands,
           *command->operands ? " " : "");
    print_wrapped(chm_text(cli->job, "%s. %s", command->summary, command->details), 0);
    for (const chm_flag_group *group = command->groups; group->flags; group++) {
        if (group->title)
            printf("\n%s:\n", group->title);
        for (const chm_flag *flag = group->flags; flag->name; flag++)
            print_entry(flag->name, flag->value,
                        chm_text(cli->job, "%s%s", flag->help, flag->repeats ? "; repeats" : ""),
                        HELP_COLUMN);
    }
}
