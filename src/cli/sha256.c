/* The SHA-256 hash of a block of memory. */
#include "cli/sha256.h"

/* The sanitizers' build goes without, so that the tests run both ways to compress. */
#if defined(__x86_64__) && !defined(KT_SANITIZED)
#define HAS_SHA_EXTENSIONS
#include <cpuid.h>
#include <immintrin.h>
#include <stdatomic.h>
#endif

enum { BLOCK = 64, ROUNDS = 64 };

/* The first 32 bits of the fractions of the cube roots of the first primes. */
static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t word, unsigned count) {
    return word >> count | word << (32 - count);
}

static void expand(const uint8_t *block, uint32_t schedule[ROUNDS]) {
    for (size_t i = 0; i < 16; i++, block += 4) {
        schedule[i] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 |
                      (uint32_t)block[2] << 8 | block[3];
    }
    for (size_t i = 16; i < ROUNDS; i++) {
        const uint32_t early = schedule[i - 15];
        const uint32_t late = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (rotate(early, 7) ^ rotate(early, 18) ^ early >> 3) +
                      schedule[i - 7] + (rotate(late, 17) ^ rotate(late, 19) ^ late >> 10);
    }
}

static void compress_portably(uint32_t state[8], const uint8_t *block) {
    uint32_t schedule[ROUNDS];
    expand(block, schedule);
    uint32_t v[8];
    memcpy(v, state, sizeof v);
    /* The working variables take turns in their roles; unrolled, that costs no moves. */
#pragma GCC unroll 64
    for (unsigned i = 0; i < ROUNDS; i++) {
        const uint32_t a = v[(0 - i) % 8];
        const uint32_t b = v[(1 - i) % 8];
        const uint32_t e = v[(4 - i) % 8];
        const uint32_t choice = (e & v[(5 - i) % 8]) ^ (~e & v[(6 - i) % 8]);
        const uint32_t majority = (a & b) | (v[(2 - i) % 8] & (a | b));
        const uint32_t sum = v[(7 - i) % 8] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
                             choice + round_constants[i] + schedule[i];
        v[(3 - i) % 8] += sum;
        v[(7 - i) % 8] = sum + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority;
    }
    for (size_t i = 0; i < 8; i++) {
        state[i] += v[i];
    }
}

#ifdef HAS_SHA_EXTENSIONS
typedef uint32_t lanes __attribute__((vector_size(16)));

/* Each step is four rounds. The instructions want the state as ABEF and CDGH. */
__attribute__((target("sha,ssse3"))) static void compress_natively(uint32_t state[8],
                                                                   const uint8_t *block) {
    const __m128i big_endian = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
    __m128i abef = (__m128i)(lanes){state[5], state[4], state[1], state[0]};
    __m128i cdgh = (__m128i)(lanes){state[7], state[6], state[3], state[2]};
    __m128i words[16];
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        if (i < 4) {
            words[i] =
                _mm_shuffle_epi8(_mm_loadu_si128((const void *)(block + 16 * i)), big_endian);
        } else {
            const __m128i early = _mm_sha256msg1_epu32(words[i - 4], words[i - 3]);
            const __m128i middle = _mm_alignr_epi8(words[i - 1], words[i - 2], 4);
            words[i] = _mm_sha256msg2_epu32(_mm_add_epi32(early, middle), words[i - 1]);
        }
        const __m128i sum =
            _mm_add_epi32(words[i], _mm_loadu_si128((const void *)(round_constants + 4 * i)));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, sum);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(sum, 0x0e));
    }
    for (size_t i = 0; i < 4; i++) {
        state[i + (i & 2)] += ((lanes)abef)[3 - i];
        state[i + (i & 2) + 2] += ((lanes)cdgh)[3 - i];
    }
}
#endif

/* In software, hashing takes over half of a lossless run in place. */
static void compress(uint32_t state[8], const uint8_t *block) {
#ifdef HAS_SHA_EXTENSIONS
    static atomic_uint features; /* 0 until the processor has been asked, which is slow */
    if (!features) {
        unsigned answer[4] = {0};
        __get_cpuid_count(7, 0, &answer[0], &answer[1], &answer[2], &answer[3]);
        features = answer[1] | 1U;
    }
    if (features & bit_SHA) {
        compress_natively(state, block);
        return;
    }
#endif
    compress_portably(state, block);
}

typedef struct hasher {
    uint32_t state[8];
    uint8_t block[BLOCK];
    uint64_t size;
} hasher;

/* The first 32 bits of the fractions of the square roots of the first primes. */
static const hasher fresh = {.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                       0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};

static void add(hasher *h, const char *bytes, size_t size) {
    for (size_t part = 0; size; bytes += part, size -= part) {
        const size_t filled = h->size % BLOCK;
        part = size < BLOCK - filled ? size : BLOCK - filled;
        memcpy(h->block + filled, bytes, part);
        h->size += part;
        if (filled + part == BLOCK) {
            compress(h->state, h->block);
        }
    }
}

static kt_digest finish(hasher *h) {
    char tail[BLOCK + 8] = "\x80";
    const size_t padding = BLOCK - (h->size + 8) % BLOCK;
    for (size_t i = 0; i < 8; i++) {
        tail[padding + i] = (char)(h->size * 8 >> (56 - 8 * i));
    }
    add(h, tail, padding + 8);
    kt_digest digest = {0};
    for (size_t i = 0; i < KT_DIGEST_LENGTH; i++) {
        digest.text[i] = "0123456789abcdef"[h->state[i / 8] >> (28 - i % 8 * 4) & 15];
    }
    return digest;
}

kt_digest kt_sha256(const void *data, size_t size) {
    hasher h = fresh;
    add(&h, data, size);
    return finish(&h);
}

kt_digest kt_sha256_of_text(const char *text, size_t size) {
    hasher h = fresh;
    for (size_t at = kt_bom_size(text, size); at < size; at++) {
        const char *stop = memchr(text + at, '\r', size - at);
        const size_t length = stop ? (size_t)(stop - text) - at : size - at;
        add(&h, text + at, length);
        at += length;
    }
    return finish(&h);
}
