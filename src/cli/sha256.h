/* SHA-256, as in FIPS 180-4: the names under which the journal keeps files. */
#ifndef KT_CLI_SHA256_H
#define KT_CLI_SHA256_H

#include "base/buffer.h"

enum { KT_DIGEST_LENGTH = 64 };

typedef struct kt_digest {
    char text[KT_DIGEST_LENGTH + 1]; /* lower-case hexadecimal, as sha256sum prints it */
} kt_digest;

kt_digest kt_sha256(const void *data, size_t size);

/* That of a text without its byte order mark and carriage returns, which checkouts change. */
kt_digest kt_sha256_of_text(const char *text, size_t size);

/* Whether `text` starts with a digest, and then `after`. */
static inline bool kt_is_digest(const char *text, char after) {
    return strspn(text, "0123456789abcdef") == KT_DIGEST_LENGTH && text[KT_DIGEST_LENGTH] == after;
}

#endif
