/* Trims a .glb, a self-contained .gltf or a Unity clip without loss.
 *
 *     cc trim_file.c $(pkg-config --cflags --libs keytrim) -o trim_file
 *     ./trim_file IN OUT */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <keytrim.h>

/* Returns NULL on failure. The caller frees the bytes. */
static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        return NULL;
    }
    char *data = NULL;
    size_t capacity = 0;
    for (*size = 0; *size == capacity;) {
        capacity = 2 * capacity + 65536;
        char *larger = realloc(data, capacity);
        if (!larger) {
            break;
        }
        data = larger;
        *size += fread(data + *size, 1, capacity - *size, file);
    }
    if (!feof(file)) {
        free(data);
        data = NULL;
    }
    fclose(file);
    return data;
}

static bool write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file) {
        return false;
    }
    const bool written = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: trim_file IN OUT\n");
        return 2;
    }
    size_t size = 0;
    void *data = read_file(argv[1], &size);
    if (!data) {
        perror(argv[1]);
        return 2;
    }

    keytrim_options options;
    keytrim_options_init(&options, sizeof options); /* for 1 mm, add options.max_error = 0.001 */
    keytrim_result *result = NULL;
    keytrim_error error;
    const keytrim_status status = keytrim_trim(data, size, &options, &result, &error);
    free(data);
    if (status != KEYTRIM_OK) {
        fprintf(stderr, "%s: %s\n", argv[1], error.message);
        return 2;
    }

    for (size_t i = 0; keytrim_result_warning(result, i); i++) {
        fprintf(stderr, "%s: warning: %s\n", argv[1], keytrim_result_warning(result, i));
    }
    const bool written =
        write_file(argv[2], keytrim_result_data(result), keytrim_result_size(result));
    if (written) {
        const keytrim_summary *summary = keytrim_result_summary(result);
        printf("%" PRIu64 " keys -> %" PRIu64 "\n", summary->before->keys, summary->after->keys);
    } else {
        perror(argv[2]);
    }
    keytrim_result_free(result);
    return written ? 0 : 2;
}
