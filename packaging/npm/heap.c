/* Grows a module's memory in few steps. The C library asks for little more than it needs, and each
 * step can set off the JavaScript engine's garbage collector. */
#include <unistd.h>

#ifdef __wasm__
#include <stdint.h>

enum { PAGE_SIZE = 65536 };

static int grow(size_t pages) {
    return __builtin_wasm_memory_grow(0, pages) != SIZE_MAX;
}

/* Takes the place of the C library's. Only malloc calls it: for whole pages, never to shrink. */
void *sbrk(intptr_t increment) {
    static size_t used, size; /* in pages */
    if (!size) {
        used = size = __builtin_wasm_memory_size(0);
    }
    const size_t needed = used + (size_t)increment / PAGE_SIZE;
    if (needed > size) {
        /* Pages that are never touched cost nothing but addresses. */
        const size_t ample = needed + needed / 2;
        if (grow(ample - size)) {
            size = ample;
        } else if (grow(needed - size)) {
            size = needed;
        } else {
            return (void *)-1;
        }
    }
    void *start = (void *)(used * PAGE_SIZE);
    used = needed;
    return start;
}
#endif
