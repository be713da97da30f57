/* KHR_animation_pointer channels that move a model: a node's whole property is an ordinary track,
 * and single components are gathered into a derived one, so that measuring sees them. */
#include "gltf/read.h"

#include "anim/times.h"
#include <math.h>

/* A cubic span is followed in so many straight pieces. The track only places the points at which
 * the error of others is measured, so more would change that error by very little. */
enum { CUBIC_PARTS = 8 };

/* Passes `word` if `*text` begins with it. */
static bool skip(const char **text, const char *word) {
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

/* Passes a whole number. KT_NONE unless there is one, below `count`. */
static uint32_t take_index(const char **text, uint32_t count) {
    const char *start = *text;
    uint64_t index = 0;
    for (; **text >= '0' && **text <= '9' && index < count; ++*text) {
        index = index * 10 + (uint64_t)(**text - '0');
    }
    return *text > start && index < count ? (uint32_t)index : KT_NONE;
}

static kt_target parse_pointer(const kt_rig *rig, const char *text) {
    const kt_target none = {.node = KT_NO_NODE};
    kt_target target = {.node =
                            skip(&text, "/nodes/") ? take_index(&text, rig->node_count) : KT_NONE,
                        .component = KT_NONE};
    if (target.node == KT_NONE || !skip(&text, "/")) {
        return none;
    }
    while (target.path < KT_PATH_PROPERTY && !skip(&text, kt_path_names[target.path])) {
        target.path++;
    }
    if (target.path == KT_PATH_PROPERTY) {
        return none;
    }
    if (skip(&text, "/")) {
        target.component = take_index(&text, kt_node_width(&rig->nodes[target.node], target.path));
        if (target.component == KT_NONE || target.path == KT_PATH_ROTATION) {
            return none;
        }
    }
    return *text ? none : target;
}

kt_target kt_target_of(const kt_rig *rig, const kt_track *track) {
    return track->moves_points
               ? parse_pointer(rig, track->name)
               : (kt_target){.node = track->node, .path = track->path, .component = KT_NONE};
}

/* Whether a pointer leads into anything that places vertices, be it one that glTF allows or not. */
static bool moves_points(const char *text) {
    if (!skip(&text, "/nodes/") && !skip(&text, "/meshes/")) {
        return false;
    }
    take_index(&text, KT_NONE);
    return skip(&text, "/translation") || skip(&text, "/rotation") || skip(&text, "/scale") ||
           skip(&text, "/weights") || skip(&text, "/matrix");
}

void kt_read_pointer(const kt_rig *rig, kt_track *track) {
    const kt_target target = parse_pointer(rig, track->name);
    if (target.node != KT_NO_NODE && target.component == KT_NONE) {
        track->node = target.node;
        track->path = target.path;
        track->name = NULL;
    } else {
        track->moves_points = moves_points(track->name);
    }
}

/* Times between which a straight line follows the track: a step gets one just before it. */
static kt_sample_times list_bends(kt_arena *arena, const kt_track *track) {
    const size_t parts = track->interpolation == KT_CUBIC  ? CUBIC_PARTS
                         : track->interpolation == KT_STEP ? 2
                                                           : 1;
    float *times = kt_alloc(arena, track->count, parts * sizeof *times);
    size_t count = 0;
    for (size_t k = 0; k < track->count; k++) {
        const float end = track->times[k];
        for (size_t part = 1; k && part < parts; part++) {
            const float start = track->times[k - 1];
            const float time = track->interpolation == KT_STEP
                                   ? nextafterf(end, start)
                                   : start + (end - start) * ((float)part / CUBIC_PARTS);
            if (time > times[count - 1] && time < end) {
                times[count++] = time;
            }
        }
        times[count++] = end;
    }
    return (kt_sample_times){times, count};
}

/* Appends the track that `count` components of one property make, the others being at rest. Their
 * tracks are the low halves of `parts`. */
static void derive_track(kt_reader *r, kt_clip *clip, const uint64_t *parts, size_t count) {
    kt_sample_times *runs = kt_alloc(r->arena, count, sizeof *runs);
    for (size_t i = 0; i < count; i++) {
        runs[i] = list_bends(r->arena, &clip->tracks[(uint32_t)parts[i]]);
    }
    kt_sample_times times;
    kt_sample_times_merge(r->arena, runs, count, &times);
    const kt_rig *rig = &r->content->scene.rig;
    const kt_target target = kt_target_of(rig, &clip->tracks[(uint32_t)*parts]);
    const kt_node *node = &rig->nodes[target.node];
    const uint32_t width = kt_node_width(node, target.path);
    kt_read_spend(r, KT_ALLOW_NUMBERS, (uint64_t)times.count * (width + count));
    float *values = kt_read_alloc(r, times.count, width * sizeof *values);
    for (size_t k = 0; k < times.count; k++) {
        memcpy(values + k * width, kt_node_value(node, target.path), width * sizeof *values);
    }
    for (size_t i = 0; i < count; i++) {
        const kt_track *part = &clip->tracks[(uint32_t)parts[i]];
        float *column = values + kt_target_of(rig, part).component;
        for (size_t k = 0; k < times.count; k++) {
            kt_track_sample(part, times.times[k], column + k * width);
        }
    }
    kt_track *track = &clip->tracks[clip->track_count++];
    *track =
        kt_float_track(target.node, target.path, width, (uint32_t)times.count, times.times, values);
    track->frozen = track->derived = true;
}

void kt_read_derived_tracks(kt_reader *r, kt_clip *clip) {
    kt_arena *arena = r->arena;
    uint64_t *parts = kt_alloc(arena, clip->track_count, sizeof *parts);
    size_t count = 0;
    for (uint32_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        const kt_target target = kt_target_of(&r->content->scene.rig, track);
        if (track->moves_points && track->width == 1 && !track->frozen &&
            target.node != KT_NO_NODE) {
            parts[count++] = ((uint64_t)target.node * KT_PATH_PROPERTY + target.path) << 32 | t;
        }
    }
    size_t capacity = clip->track_count;
    clip->tracks = kt_grow(arena, clip->tracks, &capacity, capacity + count, sizeof *clip->tracks);
    kt_sort_by_word(parts, count, sizeof *parts);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && parts[end] >> 32 == parts[first] >> 32) {
            end++;
        }
        derive_track(r, clip, parts + first, end - first);
    }
    kt_release(arena, parts);
}
