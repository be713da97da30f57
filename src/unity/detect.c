/* Recognizes Unity text, and names the cause when a file is binary, UTF-16, LFS or mid-merge. */
#include "unity/detect.h"

#include <string.h>

static bool begins_with(const char *text, size_t size, const char *prefix) {
    const size_t length = strlen(prefix);
    return size >= length && memcmp(text, prefix, length) == 0;
}

bool kt_unity_is_text(const void *data, size_t size) {
    const char *text = data;
    const size_t mark = kt_bom_size(text, size);
    return size > mark && begins_with(text + mark, size - mark, "%YAML");
}

size_t kt_line_number(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place; text++) {
        line += *text == '\n';
    }
    return line;
}

static uint32_t big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* A serialized file has no signature. It begins with four big-endian words: a size, the file's
 * size, a small format version and an offset. From version 22 the sizes lie elsewhere, and are 0
 * here. From version 9 the editor's version follows the header, as text. */
static bool is_binary_asset(const uint8_t *bytes, size_t size) {
    if (size < 20) {
        return false;
    }
    const uint32_t version = big_endian(bytes + 8);
    const size_t editor = version < 22 ? 20 : 48;
    const bool names_editor = editor < size && bytes[editor] >= '0' && bytes[editor] <= '9';
    return version >= 5 && version < 100 && (big_endian(bytes + 4) == size || names_editor);
}

static bool is_utf16_yaml(const char *text, size_t size) {
    return size >= 8 &&
           (memcmp(text, "\xff\xfe%\0Y\0A\0", 8) == 0 || memcmp(text, "\xfe\xff\0%\0Y\0A", 8) == 0);
}

/* The first line that begins with `marker`, or NULL. */
static const char *find_line(const char *text, size_t size, const char *marker) {
    const char *end = text + size;
    for (const char *at = memchr(text, marker[0], size); at;
         at = memchr(at + 1, marker[0], (size_t)(end - at - 1))) {
        if ((at == text || at[-1] == '\n') && begins_with(at, (size_t)(end - at), marker)) {
            return at;
        }
    }
    return NULL;
}

static bool explain_conflict(const char *text, size_t size, keytrim_error *error) {
    const char *marker = find_line(text, size, "<<<<<<<");
    marker = marker ? marker : find_line(text, size, ">>>>>>>");
    if (marker) {
        kt_error_set(error, KEYTRIM_ERROR_INVALID,
                     "line %zu: a merge conflict marker; resolve the conflict, then try again",
                     kt_line_number(text, marker));
    }
    return marker != NULL;
}

bool kt_unity_explain(const void *data, size_t size, keytrim_error *error) {
    if (!size) {
        return false;
    }
    const size_t mark = kt_bom_size(data, size);
    const char *text = (const char *)data + mark;
    if (begins_with(text, size - mark, "version https://git-lfs")) {
        kt_error_set(error, KEYTRIM_ERROR_UNSUPPORTED,
                     "a Git LFS pointer, not the file itself; fetch it with `git lfs pull`");
    } else if (begins_with(text, size - mark, "Kaydara FBX Binary") ||
               begins_with(text, size - mark, "; FBX")) {
        kt_error_set(error, KEYTRIM_ERROR_UNSUPPORTED,
                     "an FBX model file, whose insides cannot be read; in Unity, duplicate its "
                     "clips (Ctrl+D) to get .anim files, and for a rig, unpack it completely and "
                     "save it as a prefab");
    } else if (is_binary_asset(data, size)) {
        kt_error_set(error, KEYTRIM_ERROR_UNSUPPORTED,
                     "a binary Unity asset; in Unity, set Edit > Project Settings > Editor > "
                     "Asset Serialization to Force Text, and save the project");
    } else if (is_utf16_yaml(text, size - mark)) {
        kt_error_set(error, KEYTRIM_ERROR_INVALID,
                     "Unity text that was saved as UTF-16; save it as UTF-8");
    } else {
        return explain_conflict(text, size - mark, error);
    }
    return true;
}
