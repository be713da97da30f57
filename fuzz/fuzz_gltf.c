/* Trims a glTF file, and checks what must hold of any result. In a text file, whatever follows the
 * first NUL is the external buffer, so that the fuzzer can change keys without minding base 64. */
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "keytrim.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct files {
    const uint8_t *buffer;
    size_t buffer_size;
    const keytrim_result *earlier; /* if set, its buffers are served instead */
} files;

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static const char *load(void *user, keytrim_source source, const char *path, const void **data,
                        size_t *size) {
    const files *on_disk = user;
    (void)source;
    require(path[0] != '/' && path[0] != '\\' && path[strcspn(path, ":/\\")] != ':');
    *data = on_disk->buffer;
    *size = on_disk->buffer_size;
    const keytrim_buffer *buffer = NULL;
    for (size_t i = 0; on_disk->earlier && (buffer = keytrim_result_buffer(on_disk->earlier, i));
         i++) {
        if (strcmp(buffer->path, path) == 0) {
            *data = buffer->data;
            *size = buffer->size;
        }
    }
    return path[0] == 'x' ? "no such file" : NULL;
}

/* Fails one allocation: the one at which the count reaches 0. */
static void *allocate(void *countdown, size_t size) {
    return --*(uint64_t *)countdown ? malloc(size) : NULL;
}

static void release(void *countdown, void *block) {
    (void)countdown;
    free(block);
}

/* The options follow from the input, so a finding replays from its file alone. */
static void choose_options(uint64_t bits, keytrim_options *options) {
    keytrim_options_init(options, sizeof *options);
    options->meshopt = bits & 1;
    options->dedup = bits >> 1 & 1;
    options->quantize = bits >> 2 & 1;
    options->constants = (keytrim_constants)((bits >> 3 & 15) % 3);
    options->minimize = bits >> 7 & 3 ? KEYTRIM_MINIMIZE_BYTES : KEYTRIM_MINIMIZE_KEYS;
    options->max_error_share = bits >> 9 & 3 ? 0 : 0.01;
    options->input_folder = bits >> 11 & 7 ? NULL : "../a b";
    options->load_buffer = load;
    if (bits >> 40 & 1) {
        options->pack = bits >> 41 & 1 ? KEYTRIM_PACK_YES : KEYTRIM_PACK_NO;
        options->meshopt &= options->pack == KEYTRIM_PACK_NO;
    }
    options->split_clips = bits >> 42 & 7 ? NULL : "a.glb";
    options->added_file_count = !(bits >> 45 & 7);
}

static void check_readable(const void *data, size_t size, const keytrim_options *options) {
    keytrim_result *again = NULL;
    const keytrim_status status = keytrim_trim(data, size, options, &again, NULL);
    require(status == KEYTRIM_OK || status == KEYTRIM_ERROR_LIMIT);
    keytrim_result_free(again);
}

static void check_result(const keytrim_result *result, keytrim_options *options) {
    const keytrim_summary *summary = keytrim_result_summary(result);
    const bool reshaped = options->pack || options->split_clips || options->added_file_count;
    if (options->minimize == KEYTRIM_MINIMIZE_BYTES && !options->input_folder && !reshaped) {
        require(summary->after->file_bytes <= summary->before->file_bytes);
    }
    require(summary->after->keys <= summary->before->keys);

    files *on_disk = options->user;
    on_disk->earlier = result;
    options->max_error_share = 0;
    options->allocator = (keytrim_allocator){0};
    options->split_clips = NULL;
    options->added_file_count = 0;
    options->pack = KEYTRIM_PACK_KEEP;
    check_readable(keytrim_result_data(result), keytrim_result_size(result), options);
    const keytrim_clip_file *clip = NULL;
    for (size_t i = 0; (clip = keytrim_result_clip_file(result, i)); i++) {
        check_readable(clip->data, clip->size, options);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const keytrim_format format = keytrim_detect(data, size);
    if (format == KEYTRIM_FORMAT_UNITY) {
        return 0;
    }
    const uint8_t *end = format == KEYTRIM_FORMAT_GLTF ? memchr(data, 0, size) : NULL;
    const size_t file_size = end ? (size_t)(end - data) : size;
    files on_disk = {end ? end + 1 : data, end ? size - file_size - 1 : size, NULL};
    keytrim_options options;
    const uint64_t bits = kt_hash(0, data, size);
    uint64_t countdown = bits >> 14 & 7 ? UINT64_MAX : 1 + (bits >> 17) % 300;
    choose_options(bits, &options);
    options.allocator = (keytrim_allocator){allocate, release, &countdown};
    options.user = &on_disk;
    const keytrim_added_file twin = {"twin.glb", data, file_size};
    options.added_files = &twin;

    keytrim_result *result = NULL;
    keytrim_error error;
    if (keytrim_trim(data, file_size, &options, &result, &error) == KEYTRIM_OK) {
        check_result(result, &options);
    } else {
        require(!result && error.message[0]);
    }
    keytrim_result_free(result);
    return 0;
}
