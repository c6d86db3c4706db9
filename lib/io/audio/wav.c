/* RIFF and RF64 WAVE files that are in memory. */
#include "lib/io/audio/wav.h"

#include "lib/base/numbers.h"

enum {
    BLOCK_SAMPLES = 1 << 16 /* more than a frame can have */
};

typedef struct wav_file {
    chm_wav wav;
    const uint8_t *next;
} wav_file;

static size_t decode(chm_decoder *decoder)
{
    wav_file *file = (wav_file *)decoder;
    uint64_t left = decoder->stated_frames - decoder->frames;
    size_t frames = BLOCK_SAMPLES / decoder->format.channels;
    if (frames > left)
        frames = (size_t)left;
    chm_wav_decode(&file->wav, file->next, frames);
    file->next += frames * decoder->format.channels * file->wav.width;
    return frames;
}

static void find_chunks(chm_decoder *decoder, const uint8_t *bytes, size_t size, chm_bytes *format,
                        chm_bytes *data)
{
    chm_job *job = decoder->job;
    uint64_t long_data_size = UINT32_MAX;
    for (size_t at = CHM_WAV_FILE_HEADER; !format->data || !data->data;) {
        if (size - at < CHM_WAV_CHUNK_HEADER)
            chm_fail(job, CHM_WAV_CUT_BEFORE, format->data ? "audio" : "format");
        const uint8_t *name = bytes + at;
        uint64_t length = chm_little_endian(name + 4, 4);
        at += CHM_WAV_CHUNK_HEADER;
        if (chm_wav_is_named(name, "data")) {
            uint64_t stated = length == UINT32_MAX ? long_data_size : length;
            const uint8_t *after = bytes + (stated < size - at ? at + (size_t)stated : size);
            length = chm_wav_data_size(decoder, after, size - at, stated, at);
            *data = (chm_bytes){bytes + at, (size_t)length};
        } else if (length > size - at) {
            chm_fail(job, CHM_WAV_CUT_IN_HEADER);
        } else if (chm_wav_is_named(name, "fmt ")) {
            *format = (chm_bytes){bytes + at, (size_t)length};
        } else if (chm_wav_is_named(name, "ds64") && length >= CHM_WAV_LONG_SIZES) {
            long_data_size = chm_little_endian(bytes + at + 8, 8);
        }
        at += (size_t)length;
        at += chm_wav_padding((chm_bytes){bytes + at, size - at}, length);
    }
}

chm_decoder *chm_wav_open(chm_job *job, const uint8_t *bytes, size_t size)
{
    chm_wav_check_start(job, (chm_bytes){bytes, size});
    wav_file *file = chm_alloc(job, 1, sizeof *file);
    chm_decoder *decoder = &file->wav.decoder;
    *decoder = (chm_decoder){.job = job, .decode = decode};
    chm_bytes format = {0}, data = {0};
    find_chunks(decoder, bytes, size, &format, &data);
    chm_wav_read_format(&file->wav, format);
    file->next = data.data;
    decoder->stated_frames = data.size / (file->wav.width * decoder->format.channels);
    decoder->samples = chm_alloc(job, BLOCK_SAMPLES, sizeof(double));
    return decoder;
}
