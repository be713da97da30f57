/* The meshopt codec: any bytes as a stream, and as data that must survive encoding. */
#include <stdlib.h>
#include <string.h>

#include "meshopt/meshopt.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first two bytes choose the stride, the count of the stream, the version and the packing. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) {
        return 0;
    }
    kt_arena arena = {0};
    const size_t stride = 4 * (size_t)(1 + data[0] % 64);
    const kt_elements claimed = {(size_t)data[1] * (1 + data[0] / 64), stride};
    (void)kt_meshopt_decode(data + 2, size - 2, claimed, kt_alloc(&arena, claimed.count, stride));

    const kt_elements given = {(size - 2) / stride, stride};
    if (given.count) {
        kt_buffer stream = {.arena = &arena};
        uint8_t *out = kt_alloc(&arena, given.count, stride);
        kt_meshopt_encode(data + 2, given, data[1] % 2, (kt_packing)(data[1] % 3), &stream);
        if (!kt_meshopt_decode((const uint8_t *)stream.data, stream.size, given, out) ||
            memcmp(out, data + 2, given.count * stride) != 0) {
            abort();
        }
    }
    kt_arena_clear(&arena);
    return 0;
}
