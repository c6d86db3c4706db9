#include "lib/io/pipe.h"

#include <errno.h>
#include <string.h>

enum {
    BLOCK = 4096,
    MOST_KEPT_MIB = 512
};

static size_t read_stream(const chm_pipe_reader *pipe, uint8_t *bytes, size_t count)
{
    size_t got = 0;
    while (got < count && !feof(pipe->stream)) {
        got += fread(bytes + got, 1, count - got, pipe->stream);
        if (!ferror(pipe->stream))
            break;
        if (errno != EINTR)
            chm_fail(pipe->job, "cannot read it: %s", strerror(errno));
        clearerr(pipe->stream);
    }
    return got;
}

chm_bytes chm_pipe_peek(chm_pipe_reader *pipe, size_t count)
{
    if (pipe->peeked_count < count)
        pipe->peeked_count +=
            read_stream(pipe, pipe->peeked + pipe->peeked_count, count - pipe->peeked_count);
    return (chm_bytes){pipe->peeked, pipe->peeked_count < count ? pipe->peeked_count : count};
}

size_t chm_pipe_read(chm_pipe_reader *pipe, uint8_t *bytes, size_t count)
{
    size_t held = pipe->peeked_count < count ? pipe->peeked_count : count;
    if (held) {
        memcpy(bytes, pipe->peeked, held);
        pipe->peeked_count -= held;
        memmove(pipe->peeked, pipe->peeked + held, pipe->peeked_count);
    }
    return held + read_stream(pipe, bytes + held, count - held);
}

uint64_t chm_pipe_skip(chm_pipe_reader *pipe, uint64_t count)
{
    uint64_t done = 0;
    for (size_t got = BLOCK; done < count && got == BLOCK; done += got) {
        uint8_t block[BLOCK];
        got = chm_pipe_read(pipe, block, count - done < BLOCK ? (size_t)(count - done) : BLOCK);
    }
    return done;
}

chm_bytes chm_pipe_rest(chm_pipe_reader *pipe)
{
    chm_bytes all = {NULL, 0};
    for (size_t capacity = BLOCK; capacity <= (size_t)MOST_KEPT_MIB << 20; capacity *= 2) {
        uint8_t *larger = chm_alloc(pipe->job, capacity, 1);
        if (all.data)
            memcpy(larger, all.data, all.size);
        chm_release((void *)all.data);
        all.data = larger;
        all.size += chm_pipe_read(pipe, larger + all.size, capacity - all.size);
        if (all.size < capacity)
            return all;
    }
    chm_fail(pipe->job, "it must be held whole, and has reached %d MiB; save it as a file",
             MOST_KEPT_MIB);
}
