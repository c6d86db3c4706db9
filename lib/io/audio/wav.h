/* What the readers of WAV files and of WAV streams share. */
#ifndef CHM_WAV_H
#define CHM_WAV_H

#include "lib/io/audio/decoder.h"

#include <string.h>

#define CHM_WAV_CUT_IN_HEADER "the WAV file is cut short in its header; copy it again"
#define CHM_WAV_CUT_BEFORE "the WAV file is cut short before its %s; copy it again"

enum {
    CHM_WAV_FILE_HEADER = 12,
    CHM_WAV_CHUNK_HEADER = 8,
    CHM_WAV_LONGEST_FORMAT = 40, /* the bytes of a format chunk that matter */
    CHM_WAV_LONG_SIZES = 16 /* likewise of RF64's ds64 chunk, whose second half is the data's */
};

typedef struct chm_wav {
    chm_decoder decoder;
    uint32_t encoding;
    size_t width; /* bytes of one sample */
} chm_wav;

static inline bool chm_wav_is_named(const uint8_t *bytes, const char *name)
{
    return memcmp(bytes, name, strlen(name)) == 0;
}

/* ---- wav_samples.c ---- */

void chm_wav_read_format(chm_wav *file, chm_bytes format);

/* Fills the decoder's samples. */
void chm_wav_decode(const chm_wav *file, const uint8_t *bytes, size_t frames);

/* ---- wav_sizes.c ---- */

void chm_wav_check_start(chm_job *job, chm_bytes start);

/* A program that writes to a pipe cannot know the size, and states 0 or about the most it can. */
bool chm_wav_is_placeholder(uint64_t size);

/* Whether the last `size` bytes of a file, of which it reads at most 8, start a chunk or a tag. */
bool chm_wav_starts_trailer(const uint8_t *bytes, uint64_t size);

/* How many of the `left` bytes after a header of `header` bytes are audio. `after` has the first
 * 9 of those that follow the `stated` ones, as far as there are any. May warn or fail. */
uint64_t chm_wav_data_size(chm_decoder *decoder, const uint8_t *after, uint64_t left,
                           uint64_t stated, uint64_t header);

/* The bytes between a chunk of `length` and the next, given those that follow it. */
size_t chm_wav_padding(chm_bytes after, uint64_t length);

#endif
