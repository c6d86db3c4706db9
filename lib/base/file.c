#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */

#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 1 << 16,
    MAX_STREAM_BYTES = 512 << 20 /* so that an endless stream ends in an error */
};

typedef struct source {
    const char *path;
    int descriptor;
    size_t size; /* of a regular file when it was opened, otherwise 0 */
    void *mapping;
} source;

static void close_source(void *argument)
{
    source *file = argument;
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->mapping)
        munmap(file->mapping, file->size);
}

static _Noreturn void fail_to_read(chm_job *job, const char *path)
{
    const char *remedy = errno == ENOENT   ? "; check the path"
                         : errno == EACCES ? "; check its permissions"
                                           : "";
    chm_fail(job, "%s: cannot read it: %s%s", path, strerror(errno), remedy);
}

static void check_size(chm_job *job, const char *path, uintmax_t size, size_t limit)
{
    if (size > limit)
        chm_fail(job, "%s: it is larger than the limit of %zu bytes; use a smaller file", path,
                 limit);
}

static bool is_shorter(int descriptor, size_t size)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && (uintmax_t)status.st_size < size;
}

static chm_bytes copy_all(chm_job *job, const source *file, size_t limit)
{
    if (file->size == 0 && limit > MAX_STREAM_BYTES)
        limit = MAX_STREAM_BYTES;
    size_t capacity = file->size ? file->size + 1 : FIRST_CAPACITY;
    size_t size = 0;
    uint8_t *data = chm_alloc(job, capacity, 1);
    for (;;) {
        ssize_t got = read(file->descriptor, data + size, capacity - size);
        if (got == 0 && is_shorter(file->descriptor, file->size))
            chm_fail(job, "%s: " CHM_FILE_SHRANK, file->path);
        if (got == 0)
            return (chm_bytes){.data = data, .size = size};
        if (got < 0 && errno != EINTR)
            fail_to_read(job, file->path);
        size += got < 0 ? 0 : (size_t)got;
        check_size(job, file->path, size, limit);
        if (size == capacity) {
            capacity = size < limit / 2 ? 2 * size : limit + 1;
            uint8_t *larger = memcpy(chm_alloc(job, capacity, 1), data, size);
            chm_release(data);
            data = larger;
        }
    }
}

static source *open_source(chm_job *job, const char *path, size_t limit)
{
    source *file = chm_alloc(job, 1, sizeof *file);
    *file = (source){.path = path, .descriptor = -1};
    chm_defer(job, close_source, file);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        fail_to_read(job, path);
    if (S_ISDIR(status.st_mode))
        chm_fail(job, "%s: it is a folder; name a file", path);
    if (S_ISREG(status.st_mode)) {
        check_size(job, path, (uintmax_t)status.st_size, limit);
        file->size = (size_t)status.st_size;
    }
    return file;
}

static chm_bytes copy_and_close(chm_job *job, source *file, size_t limit)
{
    chm_bytes bytes = copy_all(job, file, limit);
    close(file->descriptor);
    file->descriptor = -1;
    return bytes;
}

chm_bytes chm_read_file(chm_job *job, const char *path, size_t limit)
{
    chm_note_input(job, path);
    return copy_and_close(job, open_source(job, path, limit), limit);
}

chm_file chm_open_file(chm_job *job, const char *path, size_t limit)
{
    source *file = open_source(job, path, limit);
    void *mapping = file->size ? mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->descriptor, 0)
                               : MAP_FAILED;
    if (mapping == MAP_FAILED)
        return (chm_file){copy_and_close(job, file, limit), -1};
    file->mapping = mapping;
    return (chm_file){{mapping, file->size}, file->descriptor};
}

bool chm_has_shrunk(const chm_file *file)
{
    return file->descriptor >= 0 && is_shorter(file->descriptor, file->bytes.size);
}

void chm_shed_pages(const chm_file *file)
{
#ifdef MADV_DONTNEED
    if (file->descriptor >= 0)
        madvise((void *)file->bytes.data, file->bytes.size, MADV_DONTNEED);
#endif
    (void)file;
}

void chm_about_file(chm_job *job, const char *path, void (*work)(chm_job *, void *), void *argument)
{
    if (chm_try(job, work, argument))
        return;
    const char *message = chm_job_error(job);
    size_t length = strlen(path);
    if (strncmp(message, path, length) == 0 && message[length] == ':')
        chm_fail(job, "%s", message);
    chm_fail(job, "%s: %s", path, message);
}

typedef struct parsing {
    chm_bytes file;
    void (*parse)(chm_job *, chm_bytes, void *);
    void *result;
} parsing;

static void call_parser(chm_job *job, void *argument)
{
    const parsing *call = argument;
    call->parse(job, call->file, call->result);
}

void chm_parse_file(chm_job *job, const char *path, size_t limit,
                    void (*parse)(chm_job *, chm_bytes, void *), void *result)
{
    parsing call = {chm_read_file(job, path, limit), parse, result};
    chm_about_file(job, path, call_parser, &call);
}
