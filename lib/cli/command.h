/* What a command declares, and what it may ask about the words that it was called with. */
#ifndef CHM_COMMAND_H
#define CHM_COMMAND_H

#include "lib/compiler/import.h"

enum {
    CHM_EXIT_FAILURE = 1,
    CHM_EXIT_WRONG_CALL = 2
};

typedef struct chm_flag {
    const char *name;
    const char *value; /* as the help shows it; NULL for a switch */
    const char *help;
    bool repeats;
} chm_flag;

typedef struct chm_flag_group {
    const char *title;     /* NULL continues the group before */
    const chm_flag *flags; /* ends with one that has no name */
} chm_flag_group;

typedef struct chm_cli chm_cli;

typedef struct chm_command {
    const char *name;
    const char *operands; /* as the help shows them */
    const char *summary;
    const char *details;
    size_t min_operands;
    size_t max_operands;
    chm_flag_group groups[8]; /* ends with one that has no flags */
    void (*run)(chm_cli *cli);
} chm_command;

/* A program that runs a command inside itself, and hears what would go to stderr. */
typedef struct chm_listener {
    void (*warn)(void *context, const char *file, const char *message);
    bool (*wants_to_stop)(void *context); /* asked whenever there is progress */
    void *context;
} chm_listener;

/* One call of a program. */
struct chm_cli {
    chm_job *job;
    const char *program; /* its name, for messages */
    const char *path;    /* as it was started */
    const char *call;    /* the program's name and the command's, for the help */
    const chm_command *command;
    chm_texts operands;
    chm_texts flags; /* the names given, each with its value at the same index */
    chm_texts values;
    int status; /* to exit with */
    bool progress_shown;
    double progress_time;
    const chm_listener *listener; /* NULL in a program of its own */
};

/* The whole of a program with these commands, up to a NULL. One command alone is not named on the
 * command line. Returns the exit status. */
int chm_main(const char *program, const chm_command *const *commands, int argc, char **argv);

/* Sorts the words after the command's name into flags and operands. */
void chm_parse_arguments(chm_cli *cli, char *const *words, size_t count);

void chm_print_overview(const chm_cli *cli, const chm_command *const *commands);
void chm_print_help(const chm_cli *cli);

/* Fails with the exit status for a wrong call. */
_Noreturn void chm_wrong_call(chm_cli *cli, const char *message);

bool chm_has_flag(const chm_cli *cli, const char *name);

/* NULL when absent. */
const char *chm_flag_text(const chm_cli *cli, const char *name);
chm_texts chm_flag_texts(const chm_cli *cli, const char *name);

/* These three return 0 when the flag is absent. */

/* A whole number from 1 to `highest`. */
size_t chm_flag_count(chm_cli *cli, const char *name, size_t highest);
/* A positive number, which may be written as a fraction. */
double chm_flag_number(chm_cli *cli, const char *name);
/* Bytes, or kB, MB or GB (also KiB, MiB, GiB) in powers of 1024. */
size_t chm_flag_bytes(chm_cli *cli, const char *name);

/* The index of the value among the flag's "a|b|c", or -1 when the flag is absent. */
int chm_flag_choice(chm_cli *cli, const char *name);

#endif
