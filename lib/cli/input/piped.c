#include "lib/cli/input/piped.h"

#include <string.h>

#include "lib/io/audio.h"
#include "lib/system/system.h"

bool chm_is_piped(const char *path)
{
    return strcmp(path, "-") == 0;
}

chm_piped *chm_piped_new(chm_job *job)
{
    chm_piped *piped = chm_alloc(job, 1, sizeof *piped);
    piped->reader = (chm_pipe_reader){.job = job, .stream = stdin};
    return piped;
}

bool chm_piped_open(chm_piped *piped)
{
    if (piped->whole.data)
        return false;
    if (chm_os_is_terminal(stdin) || chm_pipe_peek(&piped->reader, 1).size == 0)
        chm_fail(piped->reader.job, "nothing came through standard input; pipe a recording in");
    if (!piped->read_again && chm_pipe_has_wav(&piped->reader))
        return true;
    piped->whole = chm_pipe_rest(&piped->reader);
    return false;
}
