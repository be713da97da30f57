/* The two skeletons of a clip: where its moving nodes are, frame by frame. */
#include <math.h>
#include <stdlib.h>

#include "anim/math.h"
#include "report/page_clip.h"

#define FRAME_RATE 30       /* poses a second: smooth once blended, for the least room */
#define LEAST_FRAME_RATE 15 /* below this, only the time around the worst moment plays smoothly */
#define LEAST_FRAMES (KT_WORST_NODES + KT_WORST_SLIDES + 8)
#define POINT_BYTES 40 /* a name and a parent */
/* In a rig this small, a node that ends a chain gets three axes, or its turning would not show. */
#define MOST_NODES_WITH_AXES 16

enum { POSING_PATHS = KT_PATH_SCALE + 1 };

typedef struct joint {
    uint32_t node;
    uint32_t parent; /* a joint, or KT_NO_NODE if the node's parent never moves */
    bool has_axes;
    const kt_track *tracks[2][POSING_PATHS]; /* by side and path; NULL if none plays */
    kt_matrix world[2];
} joint;

typedef struct skeleton {
    const kt_rig *rig;
    kt_hierarchy hierarchy;
    joint *joints; /* parents first */
    uint32_t joint_count;
    size_t point_count; /* the joints, and then the ends of their axes */
} skeleton;

/* Track `slot / 2` on side `slot % 2`, or NULL if it poses no node. */
static const kt_track *posing_track(const kt_clip_detail *detail, size_t slot) {
    const kt_track *track =
        &(slot % 2 == KT_AFTER ? detail->after : detail->before).tracks[slot / 2];
    const bool readable = track->count && track->times && track->values;
    return readable && track->node != KT_NO_NODE && track->path <= KT_PATH_SCALE ? track : NULL;
}

/* Makes a joint of each node that is animated, or lies below one. `joint_of` starts zeroed, and
 * ends with one more than each such node's joint. */
static void choose_joints(skeleton *tree, const kt_clip_detail *detail, uint32_t *joint_of) {
    for (size_t i = 0; i < 2 * detail->before.track_count; i++) {
        const kt_track *track = posing_track(detail, i);
        if (track) {
            joint_of[track->node] = 1;
        }
    }
    for (uint32_t rank = 0; rank < tree->rig->node_count; rank++) {
        const uint32_t node = tree->hierarchy.order[rank];
        const uint32_t parent = tree->rig->nodes[node].parent;
        const bool carried = parent != KT_NO_NODE && joint_of[parent];
        const bool placed = tree->rig->nodes[node].kind != KT_NODE_EXPRESSION;
        joint_of[node] = placed && (carried || joint_of[node]) ? ++tree->joint_count : 0;
    }
}

static void link_joints(skeleton *tree, const kt_clip_detail *detail, const uint32_t *joint_of) {
    for (uint32_t rank = 0; rank < tree->rig->node_count; rank++) {
        const uint32_t node = tree->hierarchy.order[rank];
        const uint32_t parent = tree->rig->nodes[node].parent;
        if (joint_of[node]) {
            joint *item = &tree->joints[joint_of[node] - 1];
            item->node = node;
            item->parent =
                parent != KT_NO_NODE && joint_of[parent] ? joint_of[parent] - 1 : KT_NO_NODE;
            item->has_axes =
                tree->joint_count <= MOST_NODES_WITH_AXES && tree->hierarchy.span[node] == 1;
            tree->point_count += item->has_axes ? 4 : 1;
        }
    }
    for (size_t i = 0; i < 2 * detail->before.track_count; i++) {
        const kt_track *track = posing_track(detail, i);
        if (track && joint_of[track->node]) {
            tree->joints[joint_of[track->node] - 1].tracks[i % 2][track->path] = track;
        }
    }
}

static bool build_skeleton(const kt_page_clip *page, skeleton *tree) {
    *tree = (skeleton){.rig = page->detail->rig};
    uint32_t *joint_of = kt_page_clip_alloc(page, tree->rig->node_count, sizeof *joint_of);
    if (!joint_of || !kt_hierarchy_build(page->scratch, tree->rig, &tree->hierarchy)) {
        page->json->out->failed = true;
        return false;
    }
    choose_joints(tree, page->detail, joint_of);
    tree->joints = kt_page_clip_alloc(page, tree->joint_count, sizeof *tree->joints);
    if (tree->joints) {
        link_joints(tree, page->detail, joint_of);
    }
    return tree->joints != NULL;
}

static kt_matrix local_transform(const kt_node *node, const kt_track *const *tracks, float time) {
    const float *parts[POSING_PATHS] = {node->translation, node->rotation, node->scale};
    float sampled[POSING_PATHS][4];
    bool animated = false;
    for (size_t path = 0; path < POSING_PATHS; path++) {
        if (tracks[path]) {
            kt_track_sample(tracks[path], time, sampled[path]);
            parts[path] = sampled[path];
            animated = true;
        }
    }
    return animated ? kt_matrix_compose(parts[0], parts[1], parts[2]) : kt_node_rest(node);
}

static void pose(const skeleton *tree, float time) {
    for (size_t i = 0; i < 2 * (size_t)tree->joint_count; i++) {
        joint *item = &tree->joints[i / 2];
        const size_t side = i % 2;
        const kt_node *node = &tree->rig->nodes[item->node];
        const kt_matrix local = local_transform(node, item->tracks[side], time);
        const kt_matrix above = item->parent != KT_NO_NODE ? tree->joints[item->parent].world[side]
                                : node->parent != KT_NO_NODE ? tree->hierarchy.rest[node->parent]
                                                             : KT_IDENTITY;
        item->world[side] = kt_matrix_multiply(&above, &local);
    }
}

/* Writes where a joint's point is before, and how far it is from there after, `stride` apart. */
static void place_point(const joint *item, const float *point, float *out, size_t stride) {
    float places[2][3];
    kt_matrix_apply(&item->world[KT_BEFORE], point, places[KT_BEFORE]);
    kt_matrix_apply(&item->world[KT_AFTER], point, places[KT_AFTER]);
    for (size_t c = 0; c < 3; c++) {
        out[c * stride] = places[KT_BEFORE][c];
        out[(3 + c) * stride] = places[KT_AFTER][c] - places[KT_BEFORE][c];
    }
}

/* Each point has a run of `frames` floats in each of the six rows. */
static void place_points(const skeleton *tree, float *out, size_t frames) {
    const size_t stride = frames * tree->point_count;
    float *axes = out + frames * tree->joint_count;
    for (uint32_t j = 0; j < tree->joint_count; j++) {
        const joint *item = &tree->joints[j];
        place_point(item, (const float[3]){0}, out + frames * j, stride);
        for (size_t axis = 0; item->has_axes && axis < 3; axis++, axes += frames) {
            const float scale = kt_matrix_scale(&item->world[KT_BEFORE]);
            float point[3] = {0};
            point[axis] = scale > 0 ? (float)(0.1 * tree->rig->size) / scale : 0;
            place_point(item, point, axes, stride);
        }
    }
}

static float *spread_times(float *times, size_t count, double start, double end) {
    for (size_t i = 0; i < count; i++) {
        *times++ = (float)(start + (end - start) * (double)i / fmax((double)count - 1, 1));
    }
    return times;
}

static int compare_floats(const void *left, const void *right) {
    const float a = *(const float *)left;
    const float b = *(const float *)right;
    return (a > b) - (a < b);
}

/* Fills `count` ascending times, among them the worst moment of each listed node. `smooth` is the
 * span in which they follow each other closely enough to play. */
static void choose_times(const kt_page_clip *page, float *times, size_t count, double smooth[2]) {
    const kt_clip_view *views = &page->views;
    float *next = times;
    for (size_t i = 0; i < page->worst.count + page->slides.count; i++) {
        const size_t worst = page->worst.count;
        *next++ = (float)(i < worst ? page->worst.peaks[i] : page->slides.peaks[i - worst]).time;
    }
    size_t left = count - (size_t)(next - times);
    smooth[0] = views->start;
    smooth[1] = views->end;
    if ((double)left < (views->end - views->start) * LEAST_FRAME_RATE) {
        const size_t close = left / 2;
        const double length = (double)close / FRAME_RATE;
        smooth[0] = fmax(views->start, fmin(page->focus - length / 2, views->end - length));
        smooth[1] = smooth[0] + length;
        next = spread_times(next, close, smooth[0], smooth[1]);
        left -= close;
    }
    spread_times(next, left, views->start, views->end);
    qsort(times, count, sizeof *times, compare_floats);
}

static void write_points(const kt_page_clip *page, const skeleton *tree) {
    kt_writer *json = page->json;
    kt_write_open(json, "names", '[');
    for (uint32_t j = 0; j < tree->joint_count; j++) {
        kt_write_string(json, NULL, tree->rig->nodes[tree->joints[j].node].name);
    }
    kt_write_close(json, ']');
    kt_write_open(json, "nodes", '[');
    for (uint32_t j = 0; j < tree->joint_count; j++) {
        kt_write_count(json, NULL, tree->joints[j].node);
    }
    kt_write_close(json, ']');
    kt_write_open(json, "parents", '[');
    for (uint32_t j = 0; j < tree->joint_count; j++) {
        const uint32_t parent = tree->joints[j].parent;
        kt_write_count(json, NULL, parent == KT_NO_NODE ? j : parent);
    }
    for (uint32_t j = 0; j < tree->joint_count; j++) {
        for (size_t axis = 0; tree->joints[j].has_axes && axis < 3; axis++) {
            kt_write_count(json, NULL, j);
        }
    }
    kt_write_close(json, ']');
}

static void write_frames(const kt_page_clip *page, const skeleton *tree, size_t count) {
    kt_writer *json = page->json;
    const size_t total = count * tree->point_count;
    float *times = kt_page_clip_alloc(page, count, sizeof *times);
    float *places = kt_page_clip_alloc(page, total, 6 * sizeof *places);
    if (!times || !places) {
        return;
    }
    double smooth[2];
    choose_times(page, times, count, smooth);
    for (size_t frame = 0; frame < count; frame++) {
        pose(tree, times[frame]);
        place_points(tree, places + frame, count);
    }
    kt_write_number(json, "smooth_start", smooth[0]);
    kt_write_number(json, "smooth_end", smooth[1]);
    kt_page_clip_series(page, "times", times, count, KT_TIME);
    kt_write_open(json, "places", '[');
    for (size_t i = 0; i < 6; i++) {
        kt_page_clip_series(page, NULL, places + i * total, total, i < 3 ? KT_PLACE : KT_FINE);
    }
    kt_write_close(json, ']');
}

void kt_page_clip_poses(const kt_page_clip *page, size_t budget) {
    kt_writer *json = page->json;
    skeleton tree;
    if (!build_skeleton(page, &tree)) {
        return;
    }
    kt_write_count(json, "joint_count", tree.joint_count);
    const size_t frame_bytes = KT_TIME + tree.point_count * 3 * (KT_PLACE + KT_FINE);
    if (!tree.joint_count || tree.point_count * POINT_BYTES + LEAST_FRAMES * frame_bytes > budget) {
        return;
    }
    const size_t end = json->out->size + budget;
    const kt_mark mark = kt_write_mark(json);
    kt_write_open(json, "poses", '{');
    write_points(page, &tree);
    const size_t most = kt_room_until(json->out, end) / frame_bytes;
    if (most < LEAST_FRAMES) {
        (void)kt_write_keep(json, mark, 0);
        return;
    }
    const double wanted = round((page->views.end - page->views.start) * FRAME_RATE) + 1 +
                          (double)(page->worst.count + page->slides.count);
    write_frames(page, &tree, (size_t)fmin(fmax(wanted, LEAST_FRAMES), (double)most));
    kt_write_close(json, '}');
}
