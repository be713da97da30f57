/* Counting the bytes that zlib makes of some data, or of samples of it. */
#include "gltf/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum { WRAPPER_SIZE = 18, SLICE = 1 << 20 };

static void *allocate(void *arena, unsigned count, unsigned size) {
    return kt_alloc(arena, count, size);
}

static void release(void *arena, void *block) {
    kt_release(arena, block);
}

/* The tables shrink with the window; the largest window gets zlib's default, as in gzip. */
static bool start(kt_job *job, z_stream *stream, int level, int window_bits) {
    *stream = (z_stream){.zalloc = allocate, .zfree = release, .opaque = job->arena};
    return deflateInit2(stream, level, Z_DEFLATED, -window_bits, window_bits - 7,
                        Z_DEFAULT_STRATEGY) == Z_OK ||
           kt_fail_memory(job->error);
}

/* Clearing the tables of the largest window takes longer than compressing a small view. */
static int window_bits_for(size_t size) {
    int bits = 12;
    while (bits < MAX_WBITS && (size_t)1 << bits < 2 * size) {
        bits++;
    }
    return bits;
}

/* Returns how many bytes came out, which are not kept. */
static uint64_t feed(z_stream *stream, const uint8_t *data, size_t size, int flush) {
    uint8_t out[4096];
    uint64_t total = 0;
    stream->next_in = data;
    stream->avail_in = (uInt)size;
    do {
        stream->next_out = out;
        stream->avail_out = sizeof out;
        deflate(stream, flush);
        total += sizeof out - stream->avail_out;
    } while (!stream->avail_out);
    stream->next_out = NULL;
    return total;
}

bool kt_gzip_size(kt_job *job, const kt_bytes *ranges, size_t count, uint64_t *size) {
    z_stream stream;
    if (!start(job, &stream, Z_BEST_COMPRESSION, MAX_WBITS)) {
        return false;
    }
    bool ok = true;
    *size = WRAPPER_SIZE;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; ok && at < ranges[i].size; at += SLICE) {
            const size_t rest = ranges[i].size - at;
            *size += feed(&stream, ranges[i].data + at, rest < SLICE ? rest : SLICE, Z_NO_FLUSH);
            ok = rest < SLICE || kt_job_progress(job, 0.8);
        }
    }
    *size += feed(&stream, NULL, 0, Z_FINISH);
    deflateEnd(&stream);
    return ok;
}

bool kt_gzip_quick_size(kt_job *job, kt_bytes data, uint64_t *size) {
    /* The lowest level that, like the highest, weighs a match against the next one. */
    enum { LEVEL = 4 };
    assert(data.size <= SLICE);
    z_stream stream;
    if (!start(job, &stream, LEVEL, window_bits_for(data.size))) {
        return false;
    }
    *size = feed(&stream, data.data, data.size, Z_FINISH);
    deflateEnd(&stream);
    return true;
}

bool kt_gzip_estimate(kt_job *job, const kt_byte_list *ranges, uint32_t samples, uint64_t *size) {
    enum { SAMPLE = 1024, HISTORY = 6144, WINDOW_BITS = 13 };
    const uint64_t total = ranges->size;
    if (!samples || total <= (uint64_t)samples * SAMPLE) {
        return kt_gzip_size(job, ranges->items, ranges->count, size);
    }
    z_stream stream;
    if (!start(job, &stream, 6, WINDOW_BITS)) {
        return false;
    }
    uint8_t window[HISTORY + SAMPLE];
    uint64_t packed = 0;
    for (uint64_t i = 0; i < samples; i++) {
        const uint64_t at = total * (2 * i + 1) / 2 / samples - SAMPLE / 2;
        const size_t history = at < HISTORY ? (size_t)at : HISTORY;
        kt_byte_list_copy(ranges, at - history, history + SAMPLE, window);
        deflateReset(&stream);
        deflateSetDictionary(&stream, window, (uInt)history);
        packed += feed(&stream, window + history, SAMPLE, Z_BLOCK);
    }
    deflateEnd(&stream);
    *size = total * packed / samples / SAMPLE;
    return true;
}
