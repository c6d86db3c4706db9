/* How far to believe the sizes that a WAV header states. */
#include "lib/base/numbers.h"
#include "lib/io/audio/wav.h"

enum {
    MOST_MISSING_BYTES = 4096,
    MISSING_SHARE = 16, /* at most a sixteenth */
};

void chm_wav_check_start(chm_job *job, chm_bytes start)
{
    if (start.size < CHM_WAV_FILE_HEADER)
        chm_fail(job, CHM_WAV_CUT_IN_HEADER);
    if (!chm_wav_is_named(start.data + 8, "WAVE"))
        chm_fail(job, "this RIFF file is not WAV; if it is audio, " CHM_CONVERT_AUDIO);
}

bool chm_wav_is_placeholder(uint64_t size)
{
    return size == 0 || (size >= 0x7fff0000 && size <= 0x8000ffff) ||
           (size >= 0xffff0000 && size <= UINT32_MAX) || size >= INT64_MAX;
}

bool chm_wav_starts_trailer(const uint8_t *bytes, uint64_t size)
{
    if (size < CHM_WAV_CHUNK_HEADER)
        return false;
    bool named = true;
    for (size_t i = 0; i < 4; i++)
        named &= bytes[i] >= ' ' && bytes[i] <= '~';
    return chm_wav_is_named(bytes, "ID3") || chm_wav_is_named(bytes, "TAG") ||
           (named && chm_little_endian(bytes + 4, 4) <= size);
}

uint64_t chm_wav_data_size(chm_decoder *decoder, const uint8_t *after, uint64_t left,
                           uint64_t stated, uint64_t header)
{
    chm_job *job = decoder->job;
    uint64_t size = stated < left ? stated : left, rest = left - size;
    if (chm_wav_starts_trailer(after, rest) ||
        (size % 2 && rest && chm_wav_starts_trailer(after + 1, rest - 1)))
        return size;
    if (chm_wav_is_placeholder(stated))
        return left;
    /* Recorders count the header too, or a last buffer that they never wrote. */
    uint64_t missing = stated - size;
    if (missing != header && (missing > MOST_MISSING_BYTES || missing > stated / MISSING_SHARE))
        chm_fail(job, "the WAV file is cut short: it has %ju of %ju bytes of audio; copy it again",
                 (uintmax_t)left, (uintmax_t)stated);
    if (missing)
        decoder->warning =
            chm_text(job, "its header states %ju bytes of audio, but it has %ju; all are read",
                     (uintmax_t)stated, (uintmax_t)left);
    else if (rest >= CHM_WAV_CHUNK_HEADER)
        decoder->warning =
            chm_text(job,
                     "%ju bytes after the %ju of audio that its header states are left out; if "
                     "they are audio, repair it with: ffmpeg -ignore_length 1 -i FILE out.wav",
                     (uintmax_t)rest, (uintmax_t)size);
    return size;
}

/* A chunk of odd length is padded, except by some careless writers. */
size_t chm_wav_padding(chm_bytes after, uint64_t length)
{
    if (length % 2 == 0 || after.size < CHM_WAV_CHUNK_HEADER)
        return 0;
    return chm_wav_is_named(after.data, "data") || chm_wav_is_named(after.data, "fmt ") ? 0 : 1;
}
