/* Whether clips can leave a file. Later ones then move up, and no extension that keytrim knows
 * names a clip by its index; so a file that seems to is refused. */
#include "gltf/references.h"

#include <string.h>

/* A member's name that suggests the index of a clip: "animation", "activeClipIndices". */
static bool names_clip_index(const kt_json *name) {
    static const char *const endings[] = {"anim\"",  "animation\"", "animations\"", "clip\"",
                                          "clips\"", "id\"",        "ids\"",        "idx\"",
                                          "index\"", "indexes\"",   "indices\""};
    if (!kt_json_mentions(name, "anim") && !kt_json_mentions(name, "clip")) {
        return false;
    }
    bool ends = false;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        ends |= kt_json_mentions(name, endings[i]);
    }
    return ends;
}

/* Whether a value is an index from `first` to below `count`, or an array that holds one. */
static bool holds_index(const kt_json *value, uint32_t first, uint32_t count) {
    const kt_json *item = kt_json_is_array(value) ? kt_json_first_item(value) : value;
    for (; item; item = item == value ? NULL : kt_json_next(value, item)) {
        const uint32_t index = kt_gltf_index(item, count);
        if (index != KT_NONE && index >= first) {
            return true;
        }
    }
    return false;
}

/* The first name or string that may stand for clip `first` or a later one; NULL if none does. */
static const kt_json *find_clip_reference(const kt_gltf *file, uint32_t first) {
    for (const kt_json *at = file->root; at != file->root + file->root->span; at++) {
        if (!kt_json_is_string(at)) {
            continue;
        }
        /* A name's span covers its value. A behaviour graph can compute any index. */
        if (at->span > 1
                ? kt_json_equals(at, "KHR_interactivity") || kt_json_equals(at, "KHR_behavior") ||
                      (names_clip_index(at) && holds_index(at + 1, first, file->animation_count))
                : at->length > 12 && memcmp(at->text, "\"/animations/", 13) == 0) {
            return at;
        }
    }
    return NULL;
}

bool kt_check_dropped_clips(kt_job *job, const kt_gltf *file, const bool *dropped) {
    uint32_t first = KT_NONE;
    uint32_t kept = 0;
    for (uint32_t a = file->animation_count; a--;) {
        first = dropped[a] ? a : first;
        kept += !dropped[a];
    }
    if (!kept && !kt_json_count(kt_json_get(file->root, "meshes"))) {
        return kt_fail(job->error, KEYTRIM_ERROR_UNSUPPORTED,
                       "every clip would go, and the file has no mesh, so nothing would be left");
    }
    const kt_json *reference = find_clip_reference(file, first);
    return !reference || kt_fail(job->error, KEYTRIM_ERROR_UNSUPPORTED,
                                 "animations[%u] cannot go: %.*s, at byte %zu of the JSON, may "
                                 "refer to it or to a later clip by index",
                                 first, (int)(reference->length < 100 ? reference->length : 100),
                                 reference->text, (size_t)(reference->text - file->root->text));
}
