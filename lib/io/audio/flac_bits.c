#include "lib/io/audio/flac_bits.h"

void chm_flac_cut(const chm_flac_bits *bits)
{
    chm_fail(bits->job, "the FLAC file is cut short after %zu bytes; copy it again", bits->size);
}

void chm_flac_damaged(const chm_flac_bits *bits, const char *cause)
{
    chm_fail(bits->job, "the FLAC file is damaged before byte %zu: %s; copy it again", bits->at,
             cause);
}
