/* The two skeletons of a clip: where its moving nodes are, frame by frame. */
#include <math.h>
#include <stdlib.h>

#include "measure/pose.h"
#include "report/page_clip.h"

#define FRAME_RATE 30       /* poses a second: smooth once blended, for the least room */
#define LEAST_FRAME_RATE 15 /* below this, only the time around the worst moment plays smoothly */
#define LEAST_FRAMES (KT_WORST_NODES + KT_WORST_SLIDES + 8)
#define POINT_BYTES 40 /* a name and a parent */
/* In a rig this small, a node that ends a chain gets three axes, or its turning would not show. */
#define MOST_NODES_WITH_AXES 16

/* The joints are the moving nodes of `pair`. */
typedef struct skeleton {
    kt_rig rig; /* without meshes */
    kt_prepared_rig prepared;
    kt_clip_pair pair;
    size_t point_count; /* the joints, and then the ends of their axes */
} skeleton;

/* A clip with no keys in the tracks that cannot be read, or move no joint, as weights do. */
static kt_clip posing_part(const kt_page_clip *page, const kt_clip *clip) {
    const kt_rig *rig = page->detail->rig;
    kt_track *tracks = kt_page_clip_alloc(page, clip->track_count, sizeof *tracks);
    for (size_t t = 0; tracks && t < clip->track_count; t++) {
        const kt_track *own = &clip->tracks[t];
        const bool poses = own->times && own->values && own->node != KT_NO_NODE &&
                           own->path <= KT_PATH_SCALE &&
                           rig->nodes[own->node].kind != KT_NODE_EXPRESSION;
        tracks[t] = poses ? *own : (kt_track){.node = KT_NO_NODE};
    }
    return (kt_clip){.tracks = tracks, .track_count = tracks ? clip->track_count : 0};
}

static bool has_axes(const skeleton *tree, uint32_t joint) {
    return tree->pair.node_count <= MOST_NODES_WITH_AXES &&
           tree->prepared.hierarchy.span[tree->pair.nodes[joint].node] == 1;
}

static bool build_skeleton(const kt_page_clip *page, skeleton *tree) {
    kt_job job = {.arena = page->scratch, .error = &(keytrim_error){0}};
    const kt_clip before = posing_part(page, &page->detail->before);
    const kt_clip after = posing_part(page, &page->detail->after);
    *tree = (skeleton){.rig = *page->detail->rig, .pair.prepared = &tree->prepared};
    tree->rig.surface_count = tree->rig.mesh_count = 0;
    const bool built = kt_rig_prepare(&job, &tree->rig, &tree->prepared) &&
                       kt_clip_pair_build(job.arena, &before, &after, &(uint32_t){0}, 1,
                                          &(double){INFINITY}, &tree->pair);
    for (uint32_t j = 0; built && j < tree->pair.node_count; j++) {
        tree->point_count += has_axes(tree, j) ? 4 : 1;
    }
    page->json->out->failed |= !built;
    return built;
}

/* Writes where a point of a joint is before, and how far it is from there after, in six rows. */
static void place_point(const kt_node_pose *pose, const float *point, size_t count, kt_rows out) {
    for (size_t s = 0; s < count; s += KT_LANES) {
        kt_lanes places[6];
        kt_soa_apply(&pose->world[s / KT_LANES], point, places);
        kt_soa_apply(&pose->delta[s / KT_LANES], point, places + 3);
        for (size_t i = 0; i < 6 * kt_smaller(count - s, KT_LANES); i++) {
            out.floats[i % 6 * out.stride + s + i / 6] = places[i % 6][i / 6];
        }
    }
}

/* Places a strip of frames. Each point has a run of `count` floats in each row. */
static void place_points(const skeleton *tree, const kt_pose *pose, size_t strip, float *out,
                         size_t count) {
    const size_t stride = count * tree->point_count;
    float *axes = out + count * tree->pair.node_count;
    for (uint32_t j = 0; j < tree->pair.node_count; j++) {
        place_point(&pose->nodes[j], (const float[3]){0}, strip,
                    (kt_rows){out + count * j, stride});
        for (size_t axis = 0; has_axes(tree, j) && axis < 3; axis++, axes += count) {
            const float scale =
                kt_matrix_scale(&tree->prepared.hierarchy.rest[tree->pair.nodes[j].node]);
            float point[3] = {0};
            point[axis] = scale > 0 ? (float)(0.1 * tree->rig.size) / scale : 0;
            place_point(&pose->nodes[j], point, strip, (kt_rows){axes, stride});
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
    spread_times(times + count, kt_padded(count) - count, views->end, views->end);
}

static void write_points(const kt_page_clip *page, const skeleton *tree) {
    kt_writer *json = page->json;
    kt_write_open(json, "names", '[');
    for (uint32_t j = 0; j < tree->pair.node_count; j++) {
        kt_write_string(json, NULL, kt_rig_node(&tree->pair, j)->name);
    }
    kt_write_close(json, ']');
    kt_write_open(json, "nodes", '[');
    for (uint32_t j = 0; j < tree->pair.node_count; j++) {
        kt_write_count(json, NULL, tree->pair.nodes[j].node);
    }
    kt_write_close(json, ']');
    kt_write_open(json, "parents", '[');
    for (uint32_t j = 0; j < tree->pair.node_count; j++) {
        const uint32_t parent = tree->pair.nodes[j].parent;
        kt_write_count(json, NULL, parent == KT_NONE ? j : parent);
    }
    for (uint32_t j = 0; j < tree->pair.node_count; j++) {
        for (size_t axis = 0; has_axes(tree, j) && axis < 3; axis++) {
            kt_write_count(json, NULL, j);
        }
    }
    kt_write_close(json, ']');
}

static void write_frames(const kt_page_clip *page, const skeleton *tree, size_t count) {
    kt_writer *json = page->json;
    const size_t total = count * tree->point_count;
    float *times = kt_page_clip_alloc(page, kt_padded(count), sizeof *times);
    float *places = kt_page_clip_alloc(page, total, 6 * sizeof *places);
    if (!times || !places) {
        return;
    }
    double smooth[2];
    choose_times(page, times, count, smooth);
    kt_pose pose = {.pair = &tree->pair, .both = true};
    json->out->failed |= !kt_pose_start(page->scratch, &pose, (kt_sample_times){times, count});
    for (size_t first = 0; !json->out->failed && first < count; first += KT_STRIP) {
        const size_t strip = kt_smaller(count - first, KT_STRIP);
        KT_DISPATCH(kt_pose_strip)(&pose, times + first, strip);
        place_points(tree, &pose, strip, places + first, count);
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
    kt_write_count(json, "joint_count", tree.pair.node_count);
    const size_t frame_bytes = KT_TIME + tree.point_count * 3 * (KT_PLACE + KT_FINE);
    if (!tree.pair.node_count ||
        tree.point_count * POINT_BYTES + LEAST_FRAMES * frame_bytes > budget) {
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
