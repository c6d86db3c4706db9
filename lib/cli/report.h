/* What goes to stderr, or to the call's listener: errors, warnings and progress. */
#ifndef CHM_REPORT_H
#define CHM_REPORT_H

#include "lib/cli/command.h"

/* Prints the job's error, and makes the exit status a failure. With a listener, it ends the call.
 */
void chm_report_failure(chm_cli *cli);
void chm_warn(chm_cli *cli, const char *file, const char *message);

/* Shows on a terminal only. `cli` is a chm_cli; the type suits chm_compile_options. */
void chm_show_progress(void *cli, const char *stage, size_t done, size_t total);
void chm_clear_progress(chm_cli *cli);

#endif
