/* The two skeletons of a clip: where its moving nodes are, frame by frame. */
#include <math.h>

#include "base/list.h"
#include "measure/pose.h"
#include "report/page_clip.h"

#define FRAME_RATE 30       /* poses a second: smooth once blended, for the least room */
#define LEAST_FRAME_RATE 15 /* below this, only the time around the worst moment plays smoothly */
#define LEAST_FRAMES (KT_WORST_NODES + KT_WORST_SLIDES + 8)
#define JOINT_BYTES 60 /* a name, a node and a parent */
/* In a rig this small, a node that ends a chain gets three axes, or its turning would not show. */
#define MOST_NODES_WITH_AXES 16

/* A joint, or the end of one of its axes. */
typedef struct skeleton_point {
    uint32_t joint;
    float offset[3];
} skeleton_point;

/* The joints are the moving nodes of `pair`. */
typedef struct skeleton {
    kt_rig rig; /* without meshes */
    kt_prepared_rig prepared;
    kt_clip_pair pair;
    KT_LIST(skeleton_point) points; /* the joints first */
} skeleton;

/* A clip with no keys in the tracks that cannot be read, or move no joint, as weights do. */
static kt_clip posing_part(const kt_page_clip *page, kt_side side) {
    kt_clip clip = page->detail->clips[side];
    clip.tracks = kt_copy(page->scratch, clip.tracks, clip.track_count, sizeof *clip.tracks);
    for (size_t t = 0; t < clip.track_count; t++) {
        const kt_track *own = &clip.tracks[t];
        if (!own->times || !own->values || !kt_track_places(own) ||
            page->detail->rig->nodes[own->node].kind == KT_NODE_EXPRESSION) {
            clip.tracks[t] = (kt_track){.node = KT_NO_NODE};
        }
    }
    return clip;
}

static void build_skeleton(const kt_page_clip *page, skeleton *tree) {
    kt_job job = {.arena = page->scratch, .error = &(keytrim_error){0}};
    const kt_clip clips[2] = {posing_part(page, KT_BEFORE), posing_part(page, KT_AFTER)};
    *tree = (skeleton){.rig = *page->detail->rig, .pair.prepared = &tree->prepared};
    tree->rig.surface_count = tree->rig.mesh_count = 0;
    kt_rig_prepare(&job, &tree->rig, &tree->prepared);
    kt_clip_pair_build(job.arena, &clips[KT_BEFORE], &clips[KT_AFTER], &(uint32_t){0}, 1,
                       &(double){INFINITY}, &tree->pair);
    const uint32_t count = tree->pair.node_count;
    for (uint32_t j = 0; j < count; j++) {
        kt_push(job.arena, &tree->points, (skeleton_point){.joint = j});
    }
    for (uint32_t j = 0; count <= MOST_NODES_WITH_AXES && j < count; j++) {
        const uint32_t node = tree->pair.nodes[j].node;
        const float scale = kt_matrix_scale(&tree->prepared.hierarchy.rest[node]);
        for (size_t axis = 0; tree->prepared.hierarchy.span[node] == 1 && axis < 3; axis++) {
            skeleton_point point = {.joint = j};
            point.offset[axis] = scale > 0 ? (float)(0.1 * tree->rig.size) / scale : 0;
            kt_push(job.arena, &tree->points, point);
        }
    }
}

static float *spread_times(float *times, size_t count, double start, double end) {
    for (size_t i = 0; i < count; i++) {
        *times++ = (float)(start + (end - start) * (double)i / fmax((double)count - 1, 1));
    }
    return times;
}

/* Chooses and writes `count` ascending times, among them the worst moment of each listed node. If
 * they lie too far apart to play, half of them go to the span around the worst. */
static const float *write_times(const kt_page_clip *page, size_t count) {
    const double start = page->channels.start;
    const double end = page->channels.end;
    float *times = kt_alloc(page->scratch, kt_padded(count), sizeof *times);
    memcpy(times, page->moments, page->moment_count * sizeof *times);
    float *next = times + page->moment_count;
    if ((double)(count - page->moment_count) < (end - start) * LEAST_FRAME_RATE) {
        const size_t close = (count - page->moment_count) / 2;
        const double length = (double)close / FRAME_RATE;
        const double from = fmax(start, fmin(page->focus - length / 2, end - length));
        next = spread_times(next, close, from, from + length);
        kt_write_series(page->json, "whole", (const float[]){(float)from, next[-1]}, 2, KT_COARSE);
    }
    spread_times(next, count - (size_t)(next - times), start, end);
    qsort(times, count, sizeof *times, kt_order_floats);
    spread_times(times + count, kt_padded(count) - count, end, end);
    kt_write_series(page->json, "times", times, count, KT_TIME);
    return times;
}

/* Writes where a point is before, and how far it is from there after, in six rows. */
static void place_point(const kt_pose *pose, const skeleton_point *point, size_t count,
                        kt_rows out) {
    for (size_t s = 0; s < count; s += KT_LANES) {
        kt_lanes places[6];
        kt_soa_apply(&pose->nodes[point->joint].world[s / KT_LANES], point->offset, places);
        kt_soa_apply(&pose->nodes[point->joint].delta[s / KT_LANES], point->offset, places + 3);
        for (size_t i = 0; i < 6 * kt_smaller(count - s, KT_LANES); i++) {
            out.floats[i % 6 * out.stride + s + i / 6] = places[i % 6][i / 6];
        }
    }
}

static void write_frames(const kt_page_clip *page, const skeleton *tree, size_t count) {
    const float *times = write_times(page, count);
    const size_t total = count * tree->points.count;
    float *places = kt_alloc(page->scratch, total, 6 * sizeof *places);
    kt_pose pose = {.pair = &tree->pair, .both = true};
    kt_pose_start(page->scratch, &pose, (kt_sample_times){times, count});
    for (size_t first = 0; first < count; first += KT_STRIP) {
        const size_t strip = kt_smaller(count - first, KT_STRIP);
        KT_DISPATCH(kt_pose_strip)(&pose, times + first, strip);
        for (size_t p = 0; p < tree->points.count; p++) {
            place_point(&pose, &tree->points.items[p], strip,
                        (kt_rows){places + p * count + first, total});
        }
    }
    kt_write_open(page->json, "places", '[');
    for (size_t i = 0; i < 6; i++) {
        kt_write_series(page->json, NULL, places + i * total, total, i < 3 ? KT_PLACE : KT_FINE);
    }
    kt_write_close(page->json, ']');
}

void kt_page_clip_poses(const kt_page_clip *page, size_t budget) {
    kt_writer *json = page->json;
    skeleton tree;
    build_skeleton(page, &tree);
    kt_write_count(json, "joint_count", tree.pair.node_count);
    const size_t room = budget - kt_smaller(tree.points.count * JOINT_BYTES, budget);
    const size_t most = room / (KT_TIME + tree.points.count * 3 * (KT_PLACE + KT_FINE));
    if (!tree.points.count || most < LEAST_FRAMES) {
        return;
    }
    kt_write_open(json, "poses", '{');
    kt_write_open(json, "points", '[');
    for (uint32_t p = 0; p < tree.points.count; p++) {
        const uint32_t joint = tree.points.items[p].joint;
        const uint32_t parent = joint == p ? tree.pair.nodes[p].parent : joint;
        kt_write_open(json, NULL, '{');
        kt_write_count(json, "parent", parent == KT_NONE ? p : parent);
        if (joint == p) {
            kt_write_string(json, "name", kt_rig_node(&tree.pair, p)->name);
            kt_write_count(json, "node", tree.pair.nodes[p].node);
        }
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
    const double wanted = round((page->channels.end - page->channels.start) * FRAME_RATE) + 1 +
                          (double)page->moment_count;
    write_frames(page, &tree, (size_t)fmin(fmax(wanted, LEAST_FRAMES), (double)most));
    kt_write_close(json, '}');
}
