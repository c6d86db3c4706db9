#include "lib/io/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/redirect.h"
#include "lib/io/folder.h"
#include "lib/system/system.h"

struct chm_output {
    chm_job *job;
    const char *path;
    const char *target;    /* `path` with links followed; NULL when writing directly */
    const char *temporary; /* the name that the unfinished file has, if any */
    FILE *stream;
};

static bool is_out_of_room(void)
{
#ifdef EDQUOT
    if (errno == EDQUOT)
        return true;
#endif
    return errno == ENOSPC || errno == EFBIG;
}

static _Noreturn void fail_to_write(const chm_output *output)
{
    const char *remedy = "";
    if (is_out_of_room())
        remedy = "; free some space or write elsewhere";
    else if (errno == ENOENT || errno == ENOTDIR)
        remedy = "; make its folder first";
    else if (errno == EACCES || errno == EROFS || errno == EPERM)
        remedy = "; choose a folder that you can write to";
    else if (errno == EBUSY)
        remedy = "; close the program that has it open";
    else if (errno == EISDIR)
        remedy = "; name a file";
    chm_fail(output->job, "%s: cannot write it: %s%s", output->path, strerror(errno), remedy);
}

static void discard(void *argument)
{
    chm_output *output = argument;
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        chm_os_remove(output->temporary);
}

/* Gives an unused name beside the target to the unnamed stream, or to a new one if there is none.
 */
static void claim_name(chm_output *output)
{
    const int folder_length = (int)(chm_base_name(output->target) - output->target);
    for (unsigned attempt = 0; !output->temporary; attempt++) {
        const char *name = chm_text(output->job, "%.*s.chimera-%lu-%u", folder_length,
                                    output->target, chm_os_process_id(), attempt);
        if (output->stream ? chm_os_give_name(output->stream, name)
                           : (output->stream = chm_os_open(name, CHM_TO_CREATE)) != NULL)
            output->temporary = name;
        else if (errno != EEXIST)
            fail_to_write(output);
    }
}

static void open_replacement(chm_output *output, bool exists)
{
    char *resolved = exists ? chm_os_real_path(output->path) : NULL;
    chm_defer(output->job, free, resolved);
    output->target = resolved ? resolved : output->path;
    /* Where the system allows, the file has no name until it is whole, so a kill leaves no litter.
     */
    output->stream = chm_os_open_unnamed(chm_folder_of(output->job, output->target));
    if (!output->stream)
        claim_name(output);
    if (exists)
        chm_os_copy_permissions(output->target, output->stream);
}

chm_output *chm_output_open(chm_job *job, const char *path)
{
    chm_output *output = chm_alloc(job, 1, sizeof *output);
    /* The names live in a child made first, so that they outlast the clean-up. */
    *output = (chm_output){.job = chm_job_child(job), .path = path};
    chm_defer(job, discard, output);
    output->stream = chm_take_redirected_output(path);
    if (output->stream)
        return output;
    chm_file_kind kind = chm_os_status(path).kind;
    if (kind == CHM_FOLDER || kind == CHM_DEVICE)
        output->stream = chm_os_open(path, CHM_TO_WRITE);
    else
        open_replacement(output, kind == CHM_REGULAR_FILE);
    if (!output->stream)
        fail_to_write(output);
    return output;
}

FILE *chm_output_stream(const chm_output *output)
{
    return output->stream;
}

void chm_output_write(chm_output *output, const void *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, output->stream) != size)
        fail_to_write(output);
}

void chm_output_rewind(chm_output *output)
{
    if (fseek(output->stream, 0, SEEK_SET) != 0)
        fail_to_write(output);
}

static void finish_writing(chm_output *output)
{
    if (fflush(output->stream) != 0 || ferror(output->stream))
        fail_to_write(output);
    if (!output->target)
        return;
    if (!chm_os_sync(output->stream))
        fail_to_write(output);
    claim_name(output);
    FILE *stream = output->stream;
    output->stream = NULL;
    if (fclose(stream) != 0)
        fail_to_write(output);
}

void chm_output_commit(chm_output *const *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        finish_writing(outputs[i]);
    for (size_t i = 0; i < count; i++) {
        if (outputs[i]->target && !chm_os_replace(outputs[i]->temporary, outputs[i]->target))
            fail_to_write(outputs[i]);
        outputs[i]->temporary = NULL;
    }
}
