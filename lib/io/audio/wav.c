/* RIFF and RF64 WAVE files: integer PCM, IEEE float and G.711. */
#include "lib/base/numbers.h"
#include "lib/io/audio/decoder.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    FILE_HEADER = 12,
    CHUNK_HEADER = 8,
    BASIC_FORMAT = 16,
    EXTENSIBLE_FORMAT = 40,
    BLOCK_SAMPLES = 1 << 16, /* more than a frame can have */
    MOST_MISSING_BYTES = 4096,
    MISSING_SHARE = 16, /* at most a sixteenth */
};

enum {
    PCM = 1,
    IEEE_FLOAT = 3,
    A_LAW = 6,
    MU_LAW = 7,
    EXTENSIBLE = 0xfffe,
};

typedef struct chunk {
    const uint8_t *bytes;
    size_t size;
} chunk;

typedef struct wav {
    chm_decoder decoder;
    const uint8_t *next;
    uint32_t encoding;
    size_t width; /* bytes of one sample */
} wav;

static double pcm_sample(const uint8_t *bytes, size_t width)
{
    double half = (double)(UINT64_C(1) << (8 * width - 1));
    double value = (double)chm_little_endian(bytes, width);
    if (width == 1)
        return (value - half) / half;
    return (value < half ? value : value - 2 * half) / half;
}

static double float_sample(const wav *file, const uint8_t *bytes)
{
    double value = chm_float_from_bits(chm_little_endian(bytes, file->width), file->width);
    if (!(fabs(value) <= FLT_MAX))
        chm_fail(file->decoder.job, "a sample is %g, not a usable number; export the file again",
                 value);
    return value;
}

/* G.711 codes are a sign, three bits of exponent and four of mantissa, stored partly inverted. */
static double mu_law_sample(uint8_t stored)
{
    int code = stored ^ 0xff;
    int magnitude = (((code & 15) * 8 + 132) << (code >> 4 & 7)) - 132;
    return (code & 0x80 ? -magnitude : magnitude) / 32768.0;
}

static double a_law_sample(uint8_t stored)
{
    int code = stored ^ 0x55;
    int exponent = code >> 4 & 7;
    int magnitude = (code & 15) * 16 + 8;
    if (exponent > 0)
        magnitude = (magnitude + 256) << (exponent - 1);
    return (code & 0x80 ? magnitude : -magnitude) / 32768.0;
}

static double sample_at(const wav *file, const uint8_t *bytes)
{
    switch (file->encoding) {
    case PCM:
        return pcm_sample(bytes, file->width);
    case IEEE_FLOAT:
        return float_sample(file, bytes);
    case A_LAW:
        return a_law_sample(*bytes);
    default:
        return mu_law_sample(*bytes);
    }
}

static size_t decode(chm_decoder *decoder)
{
    wav *file = (wav *)decoder;
    uint64_t left = decoder->stated_frames - decoder->frames;
    size_t frames = BLOCK_SAMPLES / decoder->format.channels;
    if (frames > left)
        frames = (size_t)left;
    for (size_t i = 0; i < frames * decoder->format.channels; i++, file->next += file->width)
        decoder->samples[i] = sample_at(file, file->next);
    return frames;
}

static bool is_readable(uint32_t encoding, uint32_t bits)
{
    if (encoding == PCM)
        return bits > 0 && bits <= 32;
    if (encoding == IEEE_FLOAT)
        return bits == 32 || bits == 64;
    return (encoding == A_LAW || encoding == MU_LAW) && bits == 8;
}

static void read_format(wav *file, chunk format)
{
    chm_job *job = file->decoder.job;
    bool extensible = format.size >= 2 && chm_little_endian(format.bytes, 2) == EXTENSIBLE;
    if (format.size < (extensible ? EXTENSIBLE_FORMAT : BASIC_FORMAT))
        chm_fail(job, "the WAV header is damaged: its format chunk has only %zu bytes",
                 format.size);
    /* An extensible file has the encoding at the start of a GUID. Its valid bits are the high ones
     * of each sample, so their number does not matter. */
    file->encoding = (uint32_t)chm_little_endian(format.bytes + (extensible ? 24 : 0), 2);
    uint32_t channels = (uint32_t)chm_little_endian(format.bytes + 2, 2);
    uint32_t frame_bytes = (uint32_t)chm_little_endian(format.bytes + 12, 2);
    uint32_t bits = (uint32_t)chm_little_endian(format.bytes + 14, 2);
    if (!is_readable(file->encoding, bits))
        chm_fail(job,
                 "WAV encoding %#x with %u bits is not read, only PCM, float, mu-law and "
                 "A-law; " CHM_CONVERT_AUDIO,
                 file->encoding, bits);
    file->width = (bits + 7) / 8;
    if (channels == 0 || frame_bytes != channels * file->width)
        chm_fail(job,
                 "the WAV header is inconsistent: %u channels of %u bits in frames of %u "
                 "bytes; " CHM_CONVERT_AUDIO,
                 channels, bits, frame_bytes);
    file->decoder.format.channels = channels;
    file->decoder.format.rate = (uint32_t)chm_little_endian(format.bytes + 4, 4);
}

static bool has_name(const uint8_t *bytes, const char *name)
{
    return memcmp(bytes, name, strlen(name)) == 0;
}

/* A program that writes to a pipe cannot know the size, and states 0 or about the most it can. */
static bool is_placeholder(uint64_t size)
{
    return size == 0 || (size >= 0x7fff0000 && size <= 0x8000ffff) ||
           (size >= 0xffff0000 && size <= UINT32_MAX) || size >= INT64_MAX;
}

static bool starts_chunk_or_tag(const uint8_t *bytes, size_t size)
{
    if (size < CHUNK_HEADER)
        return false;
    bool named = true;
    for (size_t i = 0; i < 4; i++)
        named &= bytes[i] >= ' ' && bytes[i] <= '~';
    return has_name(bytes, "ID3") || has_name(bytes, "TAG") ||
           (named && chm_little_endian(bytes + 4, 4) <= size);
}

/* How many of the `left` bytes from `data` on are audio. `header` bytes come before them. */
static size_t data_size(chm_decoder *decoder, const uint8_t *data, size_t left, uint64_t stated,
                        size_t header)
{
    chm_job *job = decoder->job;
    size_t size = stated < left ? (size_t)stated : left, rest = left - size;
    if (starts_chunk_or_tag(data + size, rest) ||
        (size % 2 && rest && starts_chunk_or_tag(data + size + 1, rest - 1)))
        return size;
    if (is_placeholder(stated))
        return left;
    /* Recorders count the header too, or a last buffer that they never wrote. */
    uint64_t missing = stated - size;
    if (missing != header && (missing > MOST_MISSING_BYTES || missing > stated / MISSING_SHARE))
        chm_fail(job, "the WAV file is cut short: it has %zu of %ju bytes of audio; copy it again",
                 left, (uintmax_t)stated);
    if (missing)
        decoder->warning =
            chm_text(job, "its header states %ju bytes of audio, but it has %zu; all are read",
                     (uintmax_t)stated, left);
    else if (rest >= CHUNK_HEADER)
        decoder->warning =
            chm_text(job,
                     "%zu bytes after the %zu of audio that its header states are left out; if "
                     "they are audio, repair it with: ffmpeg -ignore_length 1 -i FILE out.wav",
                     rest, size);
    return size;
}

/* A chunk of odd length is padded, except by some careless writers. */
static size_t padding(const uint8_t *end, size_t left, uint64_t length)
{
    if (length % 2 == 0 || left < CHUNK_HEADER)
        return 0;
    return has_name(end, "data") || has_name(end, "fmt ") ? 0 : 1;
}

static void find_chunks(chm_decoder *decoder, const uint8_t *bytes, size_t size, chunk *format,
                        chunk *data)
{
    chm_job *job = decoder->job;
    uint64_t long_data_size = UINT32_MAX;
    for (size_t at = FILE_HEADER; !format->bytes || !data->bytes;) {
        if (size - at < CHUNK_HEADER)
            chm_fail(job, "the WAV file is cut short before its %s; copy it again",
                     format->bytes ? "audio" : "format");
        const uint8_t *name = bytes + at;
        uint64_t length = chm_little_endian(name + 4, 4);
        at += CHUNK_HEADER;
        if (has_name(name, "data")) {
            uint64_t stated = length == UINT32_MAX ? long_data_size : length;
            *data = (chunk){bytes + at, data_size(decoder, bytes + at, size - at, stated, at)};
            length = data->size;
        } else if (length > size - at) {
            chm_fail(job, "the WAV file is cut short in its header; copy it again");
        } else if (has_name(name, "fmt ")) {
            *format = (chunk){bytes + at, (size_t)length};
        } else if (has_name(name, "ds64") && length >= 16) {
            long_data_size = chm_little_endian(bytes + at + 8, 8);
        }
        at += (size_t)length;
        at += padding(bytes + at, size - at, length);
    }
}

chm_decoder *chm_wav_open(chm_job *job, const uint8_t *bytes, size_t size)
{
    if (size < FILE_HEADER)
        chm_fail(job, "the WAV file is cut short in its header; copy it again");
    if (!has_name(bytes + 8, "WAVE"))
        chm_fail(job, "this RIFF file is not WAV; if it is audio, " CHM_CONVERT_AUDIO);
    wav *file = chm_alloc(job, 1, sizeof *file);
    file->decoder = (chm_decoder){.job = job, .decode = decode};
    chunk format = {0};
    chunk data = {0};
    find_chunks(&file->decoder, bytes, size, &format, &data);
    read_format(file, format);
    file->decoder.always_valid = file->encoding != IEEE_FLOAT;
    file->next = data.bytes;
    file->decoder.stated_frames = data.size / (file->width * file->decoder.format.channels);
    file->decoder.samples = chm_alloc(job, BLOCK_SAMPLES, sizeof(double));
    return &file->decoder;
}
