/* MD5 (RFC 1321), with which FLAC files check their samples. */
#ifndef CHM_MD5_H
#define CHM_MD5_H

#include <stddef.h>
#include <stdint.h>

enum {
    CHM_MD5_BYTES = 16,
    CHM_MD5_BLOCK = 64,
};

typedef struct chm_md5 {
    uint32_t sines[64];
    uint32_t state[4];
    uint64_t length;
    uint8_t pending[CHM_MD5_BLOCK];
} chm_md5;

void chm_md5_start(chm_md5 *md5);
void chm_md5_add(chm_md5 *md5, const uint8_t *bytes, size_t size);

/* The digest of all that was added so far. */
void chm_md5_digest(const chm_md5 *md5, uint8_t digest[CHM_MD5_BYTES]);

#endif
