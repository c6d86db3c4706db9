/* WAV as it arrives through a pipe: a frame at a time, so that nothing waits for a later one. */
#include "lib/base/numbers.h"
#include "lib/io/audio/wav.h"

enum {
    LONGEST_TRAILER = 4096 /* that is believed to follow an empty recording */
};

typedef struct wav_stream {
    chm_wav wav;
    chm_pipe_reader *pipe;
    uint64_t header; /* bytes */
    uint64_t stated;
    uint64_t limit; /* the same, or endless for a placeholder */
    uint64_t taken;
    uint8_t *frame;
} wav_stream;

/* Only now can the stated size be compared with the real one. */
static void check_end(wav_stream *self)
{
    uint8_t after[CHM_WAV_CHUNK_HEADER + 1] = {0};
    self->taken += chm_pipe_read(self->pipe, after, sizeof after);
    self->taken += chm_pipe_skip(self->pipe, UINT64_MAX);
    if (self->limit != UINT64_MAX)
        chm_wav_data_size(&self->wav.decoder, after, self->taken, self->stated, self->header);
}

static size_t decode(chm_decoder *decoder)
{
    wav_stream *self = (wav_stream *)decoder;
    const size_t bytes = self->wav.width * decoder->format.channels;
    const uint64_t left = self->limit - self->taken;
    const size_t got = chm_pipe_read(self->pipe, self->frame, left < bytes ? (size_t)left : bytes);
    self->taken += got;
    if (got < bytes) {
        check_end(self);
        return 0;
    }
    chm_wav_decode(&self->wav, self->frame, 1);
    return 1;
}

/* Keeps the start of a chunk in `start`, and moves on to the next. */
static chm_bytes read_chunk(wav_stream *self, uint64_t length,
                            uint8_t start[CHM_WAV_LONGEST_FORMAT])
{
    const size_t kept = length < CHM_WAV_LONGEST_FORMAT ? (size_t)length : CHM_WAV_LONGEST_FORMAT;
    if (chm_pipe_read(self->pipe, start, kept) < kept ||
        chm_pipe_skip(self->pipe, length - kept) < length - kept)
        chm_fail(self->wav.decoder.job, CHM_WAV_CUT_IN_HEADER);
    const size_t padding = chm_wav_padding(chm_pipe_peek(self->pipe, CHM_WAV_CHUNK_HEADER), length);
    self->header += length + chm_pipe_skip(self->pipe, padding);
    return (chm_bytes){start, kept};
}

/* Returns the size that it states for the audio. */
static uint64_t read_header(wav_stream *self)
{
    chm_job *job = self->wav.decoder.job;
    uint64_t long_data_size = UINT32_MAX;
    chm_wav_check_start(job, chm_pipe_peek(self->pipe, CHM_WAV_FILE_HEADER));
    self->header = chm_pipe_skip(self->pipe, CHM_WAV_FILE_HEADER);
    for (;;) {
        uint8_t name[CHM_WAV_CHUNK_HEADER], start[CHM_WAV_LONGEST_FORMAT];
        if (chm_pipe_read(self->pipe, name, sizeof name) < sizeof name)
            chm_fail(job, CHM_WAV_CUT_BEFORE, self->wav.width ? "audio" : "format");
        self->header += sizeof name;
        const uint64_t length = chm_little_endian(name + 4, 4);
        if (chm_wav_is_named(name, "data"))
            return length == UINT32_MAX ? long_data_size : length;
        const chm_bytes chunk = read_chunk(self, length, start);
        if (chm_wav_is_named(name, "fmt "))
            chm_wav_read_format(&self->wav, chunk);
        else if (chm_wav_is_named(name, "ds64") && length >= CHM_WAV_LONG_SIZES)
            long_data_size = chm_little_endian(start + 8, 8);
    }
}

static bool is_endless(const wav_stream *self)
{
    if (self->stated != 0)
        return chm_wav_is_placeholder(self->stated);
    const chm_bytes next = chm_pipe_peek(self->pipe, CHM_WAV_CHUNK_HEADER);
    return next.size < CHM_WAV_CHUNK_HEADER || !chm_wav_starts_trailer(next.data, LONGEST_TRAILER);
}

chm_decoder *chm_wav_open_pipe(chm_job *job, chm_pipe_reader *pipe)
{
    wav_stream *self = chm_alloc(job, 1, sizeof *self);
    chm_decoder *decoder = &self->wav.decoder;
    *decoder = (chm_decoder){.job = job, .live = true, .decode = decode};
    self->pipe = pipe;
    self->stated = read_header(self);
    if (!self->wav.width)
        chm_fail(job, "its audio comes before its format, which a pipe cannot wait for; save it as "
                      "a file");
    self->limit = is_endless(self) ? UINT64_MAX : self->stated;
    self->frame = chm_alloc(job, decoder->format.channels, self->wav.width);
    decoder->samples = chm_alloc(job, decoder->format.channels, sizeof(double));
    return decoder;
}
