/* SHA-256, as in FIPS 180-4: the names under which the journal keeps files. */
#ifndef KT_CLI_SHA256_H
#define KT_CLI_SHA256_H

#include <stddef.h>

enum { KT_DIGEST_LENGTH = 64 };

typedef struct kt_digest {
    char text[KT_DIGEST_LENGTH + 1]; /* lower-case hexadecimal, as sha256sum prints it */
} kt_digest;

kt_digest kt_sha256(const void *data, size_t size);

#endif
