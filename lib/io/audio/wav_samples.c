/* The encodings of WAV: integer PCM, IEEE float and G.711. */
#include "lib/base/numbers.h"
#include "lib/io/audio/wav.h"

#include <float.h>
#include <math.h>

enum {
    BASIC_FORMAT = 16
};

enum {
    PCM = 1,
    IEEE_FLOAT = 3,
    A_LAW = 6,
    MU_LAW = 7,
    EXTENSIBLE = 0xfffe,
};

static double pcm_sample(const uint8_t *bytes, size_t width)
{
    double half = (double)(UINT64_C(1) << (8 * width - 1));
    double value = (double)chm_little_endian(bytes, width);
    if (width == 1)
        return (value - half) / half;
    return (value < half ? value : value - 2 * half) / half;
}

static double float_sample(const chm_wav *file, const uint8_t *bytes)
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

static double sample_at(const chm_wav *file, const uint8_t *bytes)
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

void chm_wav_decode(const chm_wav *file, const uint8_t *bytes, size_t frames)
{
    for (size_t i = 0; i < frames * file->decoder.format.channels; i++)
        file->decoder.samples[i] = sample_at(file, bytes + i * file->width);
}

static bool is_readable(uint32_t encoding, uint32_t bits)
{
    if (encoding == PCM)
        return bits > 0 && bits <= 32;
    if (encoding == IEEE_FLOAT)
        return bits == 32 || bits == 64;
    return (encoding == A_LAW || encoding == MU_LAW) && bits == 8;
}

void chm_wav_read_format(chm_wav *file, chm_bytes format)
{
    chm_job *job = file->decoder.job;
    bool extensible = format.size >= 2 && chm_little_endian(format.data, 2) == EXTENSIBLE;
    if (format.size < (extensible ? CHM_WAV_LONGEST_FORMAT : BASIC_FORMAT))
        chm_fail(job, "the WAV header is damaged: its format chunk has only %zu bytes",
                 format.size);
    /* An extensible file has the encoding at the start of a GUID. Its valid bits are the high ones
     * of each sample, so their number does not matter. */
    file->encoding = (uint32_t)chm_little_endian(format.data + (extensible ? 24 : 0), 2);
    uint32_t channels = (uint32_t)chm_little_endian(format.data + 2, 2);
    uint32_t frame_bytes = (uint32_t)chm_little_endian(format.data + 12, 2);
    uint32_t bits = (uint32_t)chm_little_endian(format.data + 14, 2);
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
    file->decoder.always_valid = file->encoding != IEEE_FLOAT;
    file->decoder.format.channels = channels;
    file->decoder.format.rate = (uint32_t)chm_little_endian(format.data + 4, 4);
}
