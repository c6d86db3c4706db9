#include "lib/io/audio/decoder.h"

#include "lib/base/limits.h"
#include "lib/io/audio/wav.h"

#include <string.h>

enum {
    ID3_HEADER = 10,
    ID3_HAS_FOOTER = 0x10,
};

typedef struct signature {
    const char *name;
    size_t at;
    const char *text;
    chm_decoder *(*open)(chm_job *job, const uint8_t *bytes, size_t size);
} signature;

static const signature signatures[] = {
    {"FLAC", 0, "fLaC", chm_flac_open},
    {"WAV", 0, "RF64", chm_wav_open},
    {"big-endian WAV", 0, "RIFX", NULL},
    {"AVI", 8, "AVI ", NULL},
    {"WAV", 0, "RIFF", chm_wav_open},
    {"Wave64", 0, "riff\x2e\x91", NULL},
    {"Ogg (Vorbis or Opus)", 0, "OggS", NULL},
    {"M4A or MP4", 4, "ftyp", NULL},
    {"WebM or Matroska", 0, "\x1a\x45\xdf\xa3", NULL},
    {"WMA", 0, "\x30\x26\xb2\x75\x8e\x66", NULL},
    {"AIFF", 8, "AIFF", NULL},
    {"AIFF", 8, "AIFC", NULL},
    {"CAF", 0, "caff", NULL},
    {"AU", 0, ".snd", NULL},
    {"AMR", 0, "#!AMR", NULL},
    {"WavPack", 0, "wvpk", NULL},
    {"NIST SPHERE", 0, "NIST_1A", NULL},
};

static const signature mpeg = {"MP3 or AAC", 0, "", NULL};

/* The length of the ID3v2 tags that some programs put before any kind of audio. */
static size_t tag_bytes(const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    while (size - at >= ID3_HEADER && memcmp(bytes + at, "ID3", 3) == 0 && bytes[at + 3] <= 4) {
        size_t length = 0;
        for (size_t i = 6; i < ID3_HEADER; i++)
            length = length << 7 | (bytes[at + i] & 0x7f);
        length += bytes[at + 5] & ID3_HAS_FOOTER ? 2 * ID3_HEADER : ID3_HEADER;
        at += length < size - at ? length : size - at;
    }
    return at;
}

/* Eleven set bits, but not the byte order mark of UTF-16. */
static bool is_mpeg_frame(const uint8_t *bytes, size_t size)
{
    return size >= 2 && bytes[0] == 0xff && bytes[1] >= 0xe0 && bytes[1] < 0xfe;
}

static const signature *identify(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const signature *kind = &signatures[i];
        size_t length = strlen(kind->text);
        if (size >= kind->at + length && memcmp(bytes + kind->at, kind->text, length) == 0)
            return kind;
    }
    return is_mpeg_frame(bytes, size) ? &mpeg : NULL;
}

bool chm_is_audio(const void *bytes, size_t size)
{
    return tag_bytes(bytes, size) > 0 || identify(bytes, size);
}

static void check_length(const chm_decoder *decoder, uint64_t frames)
{
    if (!decoder->live && frames > (uint64_t)CHM_MAX_AUDIO_SECONDS * decoder->format.rate)
        chm_fail(decoder->job, "the recording is longer than the limit of %d hours; split it",
                 CHM_MAX_AUDIO_SECONDS / 3600);
}

static chm_decoder *checked(chm_decoder *decoder)
{
    uint32_t rate = decoder->format.rate;
    if (rate < CHM_MIN_AUDIO_RATE || rate > CHM_MAX_AUDIO_RATE)
        chm_fail(decoder->job,
                 "the sample rate of %u Hz is outside %d to %d Hz; " CHM_CONVERT_AUDIO, rate,
                 CHM_MIN_AUDIO_RATE, CHM_MAX_AUDIO_RATE);
    check_length(decoder, decoder->stated_frames);
    return decoder;
}

chm_decoder *chm_decoder_open(chm_job *job, const void *bytes, size_t size)
{
    if (size == 0)
        chm_fail(job, "the file is empty; give a WAV or FLAC recording");
    size_t tags = tag_bytes(bytes, size);
    if (tags == size)
        chm_fail(job, "the file is cut short in its ID3 tag; copy it again");
    const uint8_t *start = (const uint8_t *)bytes + tags;
    const signature *kind = identify(start, size - tags);
    if (!kind)
        chm_fail(job, "this is neither WAV nor FLAC; if it is audio, " CHM_CONVERT_AUDIO);
    if (!kind->open)
        chm_fail(job, "this is %s, and only WAV and FLAC are read; " CHM_CONVERT_AUDIO, kind->name);
    return checked(kind->open(job, start, size - tags));
}

bool chm_pipe_has_wav(chm_pipe_reader *pipe)
{
    chm_bytes start = chm_pipe_peek(pipe, CHM_WAV_FILE_HEADER);
    const signature *kind = identify(start.data, start.size);
    return kind && kind->open == chm_wav_open;
}

chm_decoder *chm_decoder_open_pipe(chm_job *job, chm_pipe_reader *pipe)
{
    return checked(chm_wav_open_pipe(job, pipe));
}

size_t chm_decoder_next(chm_decoder *decoder)
{
    size_t frames = decoder->decode(decoder);
    decoder->frames += frames;
    if (decoder->frames == 0)
        chm_fail(decoder->job, "the recording is empty: it has a header but no samples");
    check_length(decoder, decoder->frames);
    return frames;
}
