/* The humanoid bones of a VRM model or a VRM animation. */
#include "gltf/read.h"

#include <string.h>

/* VRM 0 calls each of the thumb's first two bones by the name of the next in VRM 1. */
static const char *renamed_since_vrm0(const char *name) {
    static const char *const names[][2] = {{"leftThumbProximal", "leftThumbMetacarpal"},
                                           {"leftThumbIntermediate", "leftThumbProximal"},
                                           {"rightThumbProximal", "rightThumbMetacarpal"},
                                           {"rightThumbIntermediate", "rightThumbProximal"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i][0]) == 0) {
            return names[i][1];
        }
    }
    return name;
}

static const kt_json *bones_of(const kt_json *root, const char *extension) {
    return kt_json_get(kt_json_get(kt_gltf_extension(root, extension), "humanoid"), "humanBones");
}

/* VRM 1 has an object of bones by name, and VRM 0 an array. */
bool kt_read_humanoid(kt_reader *reader) {
    const kt_json *root = reader->file->root;
    kt_humanoid *humanoid = &reader->content->humanoid;
    const kt_json *list = bones_of(root, "VRMC_vrm_animation");
    humanoid->is_animation = list;
    list = list ? list : bones_of(root, "VRMC_vrm");
    list = list ? list : bones_of(root, "VRM");
    if (!list) {
        return true;
    }
    const bool vrm0 = humanoid->faces_back = kt_json_is_array(list);
    kt_arena *arena = reader->job->arena;
    humanoid->bones = kt_alloc(arena, KT_MOST_HUMANOID_BONES, sizeof *humanoid->bones);
    bool ok = humanoid->bones;
    for (const kt_json *item = vrm0 ? kt_json_first_item(list) : kt_json_first_name(list);
         ok && item && humanoid->count < KT_MOST_HUMANOID_BONES; item = kt_json_next(list, item)) {
        const char *name = kt_json_string(arena, vrm0 ? kt_json_get(item, "bone") : item);
        const uint32_t node =
            kt_gltf_index(kt_json_get(vrm0 ? item : item + 1, "node"), reader->nodes.count);
        ok = name;
        if (name && node != KT_NONE) {
            humanoid->bones[humanoid->count++] =
                (kt_humanoid_bone){vrm0 ? renamed_since_vrm0(name) : name, node};
        }
    }
    return ok || kt_fail_memory(reader->job->error);
}
