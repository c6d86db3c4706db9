#include "lib/base/file.h"

#include <errno.h>
#include <string.h>

#include "lib/base/redirect.h"
#include "lib/system/system.h"

enum {
    FIRST_CAPACITY = 1 << 16,
    MAX_STREAM_BYTES = 512 << 20 /* so that an endless stream ends in an error */
};

typedef struct source {
    const char *path;
    FILE *stream;
    size_t size; /* of a regular file when it was opened, otherwise 0 */
    const void *mapping;
} source;

static void close_source(void *argument)
{
    source *file = argument;
    if (file->stream)
        fclose(file->stream);
    if (file->mapping)
        chm_os_unmap(file->mapping, file->size);
}

static _Noreturn void fail_to_read(chm_job *job, const char *path)
{
    if (errno == EISDIR)
        chm_fail(job, "%s: it is a folder; name a file", path);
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

static bool is_shorter(FILE *stream, size_t size)
{
    chm_file_status status = chm_os_stream_status(stream);
    return status.kind == CHM_REGULAR_FILE && status.size < size;
}

static chm_bytes copy_all(chm_job *job, const source *file, size_t limit)
{
    if (file->size == 0 && limit > MAX_STREAM_BYTES)
        limit = MAX_STREAM_BYTES;
    size_t capacity = file->size ? file->size + 1 : FIRST_CAPACITY;
    size_t size = 0;
    uint8_t *data = chm_alloc(job, capacity, 1);
    for (;;) {
        size += fread(data + size, 1, capacity - size, file->stream);
        if (ferror(file->stream) && errno != EINTR)
            fail_to_read(job, file->path);
        check_size(job, file->path, size, limit);
        if (feof(file->stream) && is_shorter(file->stream, file->size))
            chm_fail(job, "%s: " CHM_FILE_SHRANK, file->path);
        if (feof(file->stream))
            return (chm_bytes){.data = data, .size = size};
        clearerr(file->stream);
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
    file->path = path;
    chm_defer(job, close_source, file);
    file->stream = chm_os_open(path, CHM_TO_READ);
    if (!file->stream)
        fail_to_read(job, path);
    chm_file_status status = chm_os_stream_status(file->stream);
    if (status.kind == CHM_FOLDER)
        errno = EISDIR;
    if (status.kind == CHM_FOLDER || status.kind == CHM_NO_FILE)
        fail_to_read(job, path);
    if (status.kind == CHM_REGULAR_FILE) {
        check_size(job, path, status.size, limit);
        file->size = (size_t)status.size;
    }
    return file;
}

static chm_bytes copy_and_close(chm_job *job, source *file, size_t limit)
{
    chm_bytes bytes = copy_all(job, file, limit);
    fclose(file->stream);
    file->stream = NULL;
    return bytes;
}

chm_bytes chm_read_file(chm_job *job, const char *path, size_t limit)
{
    const chm_bytes *held = chm_redirected_input(path);
    if (held) {
        check_size(job, path, held->size, limit);
        return (chm_bytes){chm_duplicate(job, held->data, held->size, 1), held->size};
    }
    chm_note_input(job, path);
    return copy_and_close(job, open_source(job, path, limit), limit);
}

chm_file chm_open_file(chm_job *job, const char *path, size_t limit)
{
    const chm_bytes *held = chm_redirected_input(path);
    if (held) {
        check_size(job, path, held->size, limit);
        return (chm_file){*held, NULL};
    }
    source *file = open_source(job, path, limit);
    file->mapping = file->size ? chm_os_map(file->stream, file->size) : NULL;
    if (!file->mapping)
        return (chm_file){copy_and_close(job, file, limit), NULL};
    return (chm_file){{file->mapping, file->size}, file->stream};
}

bool chm_has_shrunk(const chm_file *file)
{
    return file->stream && is_shorter(file->stream, file->bytes.size);
}

void chm_shed_pages(const chm_file *file)
{
    if (file->stream)
        chm_os_shed(file->bytes.data, file->bytes.size);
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
