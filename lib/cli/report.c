#include "lib/cli/report.h"

#include <stdio.h>

#include "lib/system/system.h"

void chm_clear_progress(chm_cli *cli)
{
    if (cli->progress_shown)
        fputs("\r\033[K", stderr);
    cli->progress_shown = false;
}

void chm_show_progress(void *cli, const char *stage, size_t done, size_t total)
{
    static const char bar[] = "========================";
    const int width = sizeof bar - 1;
    chm_cli *call = cli;
    double now = chm_os_seconds();
    if (call->progress_time > 0 && now - call->progress_time < 0.1)
        return;
    call->progress_time = now;
    if (call->listener) {
        if (call->listener->wants_to_stop(call->listener->context))
            chm_fail(call->job, "interrupted");
        return;
    }
    if (!chm_os_is_terminal(stderr))
        return;
    if (total > 0)
        fprintf(stderr, "\r%s [%-*.*s] %zu/%zu\033[K", stage, width,
                (int)((double)width * (double)done / (double)total), bar, done, total);
    else
        fprintf(stderr, "\r%s %zu\033[K", stage, done);
    call->progress_shown = true;
}

/* Keeps messages in order with the results when both go to one place. */
static void start_message(chm_cli *cli)
{
    chm_clear_progress(cli);
    fflush(stdout);
}

void chm_report_failure(chm_cli *cli)
{
    if (cli->listener)
        chm_fail(cli->job, "%s", chm_job_error(cli->job));
    start_message(cli);
    fprintf(stderr, "%s: %s\n", cli->program, chm_job_error(cli->job));
    if (cli->status == 0)
        cli->status = CHM_EXIT_FAILURE;
}

void chm_warn(chm_cli *cli, const char *file, const char *message)
{
    if (cli->listener) {
        cli->listener->warn(cli->listener->context, file, message);
        return;
    }
    start_message(cli);
    fprintf(stderr, "%s: warning: %s: %s\n", cli->program, file, message);
}
