#include "lib/base/redirect.h"

#include <string.h>

static _Thread_local chm_redirection *current;

chm_redirection *chm_redirect(chm_redirection *redirection)
{
    chm_redirection *before = current;
    current = redirection;
    return before;
}

FILE *chm_results(void)
{
    return current ? current->results : stdout;
}

const chm_bytes *chm_redirected_input(const char *path)
{
    return current ? chm_names_get(&current->inputs, path) : NULL;
}

FILE *chm_take_redirected_output(const char *path)
{
    if (!current || !current->output || strcmp(path, current->output_path) != 0)
        return NULL;
    FILE *output = current->output;
    current->output = NULL;
    return output;
}
