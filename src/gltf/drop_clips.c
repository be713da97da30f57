/* Whether clips can leave a file. Later ones then move up, and no extension that keytrim knows
 * names a clip by its index; so a file that seems to is refused. */
#include "gltf/plan.h"

#include <stdlib.h>

#include "base/uri.h"

/* An object's name is read once for each of its members, which must not take quadratic time. */
enum { LONGEST_LABEL = 1024 };

typedef struct searcher {
    kt_arena *arena;
    const kt_scene *scene;
    const kt_json *note;
    const kt_json *packed; /* KEYTRIM_animation, whose entries are animations like any others */
    uint32_t first;        /* clip that goes */
} searcher;

/* Whether a name or string passes a test, once its escapes are undone. */
static bool reads(searcher *s, const kt_json *string, bool (*test)(const searcher *, char *)) {
    char *text = kt_json_string(s->arena, string);
    const bool passed = test(s, text);
    kt_release(s->arena, text);
    return passed;
}

static bool suggests_index(const char *name) {
    return kt_ends_with(name, "id") || kt_ends_with(name, "ids") || kt_ends_with(name, "idx") ||
           kt_ends_with(name, "index") || kt_ends_with(name, "indexes") ||
           kt_ends_with(name, "indices") || kt_ends_with(name, "map");
}

/* "animation", "activeClipIndices" or "clipMap". */
static bool suggests_clips(const searcher *s, char *name) {
    (void)s;
    for (char *letter = name; *letter; letter++) {
        *letter = kt_small_letter(*letter);
    }
    return kt_ends_with(name, "anim") || kt_ends_with(name, "anims") ||
           kt_ends_with(name, "animation") || kt_ends_with(name, "animations") ||
           kt_ends_with(name, "clip") || kt_ends_with(name, "clips") ||
           ((strstr(name, "anim") || strstr(name, "clip")) && suggests_index(name));
}

static bool spells_index(const searcher *s, char *text) {
    char *end = text;
    const uint64_t index = *text >= '0' && *text <= '9' ? strtoull(text, &end, 10) : 0;
    return end > text && (!*end || *end == '/') && index >= s->first &&
           index < s->scene->clip_count;
}

/* A JSON pointer, or one as a URI's fragment. A template can stand for any index. */
static bool points_to_clip(const searcher *s, char *text) {
    static const char table[] = "/animations/";
    kt_uri_decode(text);
    text += *text == '#';
    return strncmp(text, table, strlen(table)) == 0 &&
           (text[strlen(table)] == '{' || spells_index(s, text + strlen(table)));
}

/* The clip that would move if `value` is its index, or else NULL. */
static const kt_clip *moved_clip(const searcher *s, const kt_json *value) {
    const uint32_t index = kt_gltf_index(value, (uint32_t)s->scene->clip_count);
    return index != KT_NONE && index >= s->first ? &s->scene->clips[index] : NULL;
}

/* Whether such an index lies anywhere in a value, be it as the name of a member. */
static bool holds_index(searcher *s, const kt_json *value) {
    for (const kt_json *at = value; at != value + value->span; at++) {
        if (kt_json_is_string(at) ? reads(s, at, spells_index) : moved_clip(s, at) != NULL) {
            return true;
        }
    }
    return false;
}

/* Whether a member gives a clip's index beside its name: {"walk": 1}, {"name": "Walk", "at": 1}. */
static bool pairs_name_and_index(searcher *s, const kt_json *title, const kt_json *name) {
    const kt_clip *clip = moved_clip(s, name + 1);
    bool paired = false;
    const kt_json *labels[] = {name, title};
    for (size_t i = 0; clip && i < 2; i++) {
        char *label = kt_json_string(s->arena, labels[i]);
        paired |= strlen(label) == strlen(clip->name) && kt_ends_with(label, clip->name);
        kt_release(s->arena, label);
    }
    return paired;
}

/* The member of extras or extensions, or of anything in them, that may stand for a moved clip. */
static const kt_json *find_in_object(searcher *s, const kt_json *object) {
    /* A behaviour graph can compute any index. */
    static const char *const graphs[] = {"KHR_interactivity", "KHR_behavior", NULL};
    static const char *const known[] = {"VRMC_vrm_animation", KT_PACKED_NAME, NULL};
    const kt_json *label = kt_json_get(object, "name");
    label = label && label->length < LONGEST_LABEL ? label : NULL;
    for (const kt_json *name = kt_json_first_name(object); name; name = kt_json_after(name)) {
        if (graphs[kt_json_choose(name, graphs)] || pairs_name_and_index(s, label, name) ||
            (!known[kt_json_choose(name, known)] && reads(s, name, suggests_clips) &&
             holds_index(s, name + 1))) {
            return name;
        }
    }
    return NULL;
}

/* Searches the extras and the extensions in a value. */
static const kt_json *find_clip_reference(searcher *s, const kt_json *value) {
    const kt_json *custom_end = value; /* of the extras or extensions that the walk is in */
    const kt_json *found = NULL;
    for (const kt_json *at = value; !found && at != value + value->span; at++) {
        if (at != value && (at == s->note || at == s->packed)) {
            at += at->span - 1;
        } else if (at < custom_end) {
            found =
                kt_json_is_string(at) && reads(s, at, points_to_clip) ? at : find_in_object(s, at);
        } else if (kt_json_equals(at, "extras") || kt_json_equals(at, "extensions")) {
            custom_end = at + at->span;
        }
    }
    return found;
}

void kt_check_dropped_clips(const kt_gltf_plan *plan) {
    const kt_json *root = plan->file->root;
    searcher s = {plan->arena, &plan->content->scene, plan->content->note,
                  kt_gltf_extension(root, KT_PACKED_NAME), KT_NONE};
    uint32_t kept = 0;
    for (uint32_t c = (uint32_t)s.scene->clip_count; c--;) {
        s.first = kt_plan_loses(plan, c) ? c : s.first;
        kept += !kt_plan_loses(plan, c);
    }
    if (!kept && !plan->options->caller->split_clips && !plan->file->meshes.count) {
        kt_refuse(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                  "every clip would go, and the file has no mesh, so nothing would be left");
    }
    const kt_json *found = find_clip_reference(&s, root);
    found = found || !s.packed ? found : find_clip_reference(&s, s.packed);
    if (found) {
        kt_refuse(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                  "animations[%u] cannot go: %.*s, at byte %zu of the JSON, may "
                  "refer to it or to a later clip by index",
                  s.first, (int)(found->length < 100 ? found->length : 100), found->text,
                  (size_t)(found->text - root->text));
    }
}
