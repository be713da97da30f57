/* The undo manifest: one that is accepted must read back the same once written, and no path in it
 * may climb. */
#include <stdlib.h>
#include <string.h>

#include "cli/io/memory.h"
#include "cli/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void check_round_trip(kt_arena *arena, const kt_manifest *first) {
    const char *text = kt_manifest_format(first);
    kt_manifest second;
    require(kt_manifest_parse(arena, text, strlen(text), &second, NULL));
    require(!strcmp(first->time, second.time) && !strcmp(first->command, second.command));
    require(first->changes.count == second.changes.count);
    for (size_t i = 0; i < first->changes.count; i++) {
        const kt_change *a = &first->changes.items[i];
        const kt_change *b = &second.changes.items[i];
        require(a->role == b->role && !strcmp(a->path, b->path));
        require(!strcmp(a->before.text, b->before.text) && !strcmp(a->after.text, b->after.text));
        require(strncmp(a->path, "../", 3) != 0 && !strstr(a->path, "/../"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kt_arena arena = {0};
    kt_manifest manifest;
    keytrim_error error = {0};
    if (kt_manifest_parse(&arena, (const char *)data, size, &manifest, &error)) {
        check_round_trip(&arena, &manifest);
    } else {
        require(*error.message && !strchr(error.message, '\033'));
    }
    kt_arena_clear(&arena);
    kt_free_kept();
    return 0;
}
