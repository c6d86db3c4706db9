/* Shared by the audio tests: builds files in memory and reads them back. */
#ifndef CHM_TEST_LISTEN_H
#define CHM_TEST_LISTEN_H

#include "lib/io/audio.h"

/* Starts zeroed. */
typedef struct test_file {
    uint8_t *bytes;
    size_t size;
} test_file;

typedef struct test_sound {
    const char *error; /* empty if the whole file was read */
    chm_audio_format format;
    size_t count;
    double *samples;
} test_sound;

/* Owns all that these calls return. Pass the two functions to TestSuite as .init and .fini. */
extern chm_job *listen_job;
void listen_start(void);
void listen_end(void);

test_file load_file(const char *folder, const char *name);
void put_bytes(test_file *file, const void *bytes, size_t size);
void put_little_endian(test_file *file, uint64_t value, size_t size);

/* The 44 bytes that start a plain WAV file. */
test_file wav_header(unsigned encoding, unsigned bits, chm_audio_format format, uint32_t data_size);

/* All samples of all channels, with full scale at 1. Checks that WAV gives the same through a pipe.
 */
test_sound decode_file(test_file file);

/* The 16-bit mono stream at `rate`. */
test_sound listen_to(test_file file, uint32_t rate);

void expect_samples(test_sound sound, const double *expected, size_t count, double unit);
void expect_refusal(test_file file, const char *words);

#endif
