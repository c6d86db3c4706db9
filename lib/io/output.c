#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE */

#include "lib/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/io/folder.h"

struct chm_output {
    chm_job *job;
    const char *path;
    const char *target;    /* `path` with links followed; NULL when writing directly */
    const char *temporary; /* the name that the unfinished file has, if any */
    FILE *stream;
};

static _Noreturn void fail_to_write(const chm_output *output)
{
    const char *remedy = "";
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        remedy = "; free some space or write elsewhere";
    else if (errno == ENOENT || errno == ENOTDIR)
        remedy = "; make its folder first";
    else if (errno == EACCES || errno == EROFS || errno == EPERM)
        remedy = "; choose a folder that you can write to";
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
        unlink(output->temporary);
}

/* Where the system allows, the file has no name until it is whole, so a kill leaves no litter. */
static int open_unnamed(const chm_output *output)
{
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        return open(chm_folder_of(output->job, output->target), O_TMPFILE | O_WRONLY, 0666);
#endif
    (void)output;
    return -1;
}

/* Gives an unused name beside the target to the file `unnamed`, or to a new file if that is -1. */
static int claim_name(chm_output *output, int unnamed)
{
    const char *folder = chm_folder_of(output->job, output->target);
    const char *link = chm_text(output->job, "/proc/self/fd/%d", unnamed);
    for (unsigned attempt = 0;; attempt++) {
        char *name = chm_text(output->job, "%s/.chimera-%ld-%u", folder, (long)getpid(), attempt);
        int result = unnamed < 0 ? open(name, O_CREAT | O_EXCL | O_WRONLY, 0666)
                                 : linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
        if (result >= 0) {
            output->temporary = name;
            return result;
        }
        if (errno != EEXIST)
            fail_to_write(output);
    }
}

static FILE *open_replacement(chm_output *output, const struct stat *existing)
{
    char *resolved = existing ? realpath(output->path, NULL) : NULL;
    chm_defer(output->job, free, resolved);
    output->target = resolved ? resolved : output->path;
    int descriptor = open_unnamed(output);
    if (descriptor < 0)
        descriptor = claim_name(output, -1);
    if (existing)
        fchmod(descriptor, existing->st_mode & 0777);
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream)
        close(descriptor);
    return stream;
}

chm_output *chm_output_open(chm_job *job, const char *path)
{
    chm_output *output = chm_alloc(job, 1, sizeof *output);
    /* The names live in a child made first, so that they outlast the clean-up. */
    *output = (chm_output){.job = chm_job_child(job), .path = path};
    chm_defer(job, discard, output);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        output->stream = fopen(path, "wb");
    else
        output->stream = open_replacement(output, exists ? &status : NULL);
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
    if (fsync(fileno(output->stream)) != 0 && errno != EINVAL)
        fail_to_write(output);
    if (!output->temporary)
        claim_name(output, fileno(output->stream));
}

void chm_output_commit(chm_output *const *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        finish_writing(outputs[i]);
    for (size_t i = 0; i < count; i++) {
        if (outputs[i]->target && rename(outputs[i]->temporary, outputs[i]->target) != 0)
            fail_to_write(outputs[i]);
        outputs[i]->temporary = NULL;
    }
}
