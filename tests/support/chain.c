#include "support/chain.h"

#include <math.h>

#include "anim/math.h"
#include "anim/scene.h"
#include "support/unit.h"

enum { RING = 12, RINGS_PER_JOINT = 3 };

#define TAU 6.283185307179586

static void *clip_search(kt_job *job, size_t count, size_t size) {
    void *items = kt_alloc_zeroed(job->arena, count, size);
    return items;
}

kt_track float_track(kt_path path, uint32_t width, uint32_t count, const float *times,
                     const float *values) {
    return kt_float_track(KT_NO_NODE, path, width, count, times, values);
}

static kt_mesh make_tube(kt_job *job, uint32_t joint_count) {
    const uint32_t count = RING * (RINGS_PER_JOINT * joint_count + 1);
    float *positions = clip_search(job, count, 3 * sizeof *positions);
    uint16_t *joints = clip_search(job, count, 2 * sizeof *joints);
    float *weights = clip_search(job, count, 2 * sizeof *weights);
    for (size_t v = 0; v < count; v++) {
        const size_t ring = v / RING;
        const size_t joint = ring / RINGS_PER_JOINT;
        positions[3 * v] = (float)(0.08 * cos(TAU * (double)v / RING));
        positions[3 * v + 1] = (float)ring / (float)(RINGS_PER_JOINT * joint_count);
        positions[3 * v + 2] = (float)(0.05 * sin(TAU * (double)v / RING));
        joints[2 * v] = (uint16_t)(joint < joint_count ? joint : joint_count - 1);
        joints[2 * v + 1] = (uint16_t)(joint ? joint - 1 : 0);
        weights[2 * v + 1] = 0.5F - 0.25F * (float)(ring % RINGS_PER_JOINT);
        weights[2 * v] = 1 - weights[2 * v + 1];
    }
    return (kt_mesh){.vertex_count = count,
                     .positions = positions,
                     .influence_count = 2,
                     .joints = joints,
                     .weights = weights};
}

static kt_track make_sway(kt_job *job, uint32_t joint, uint32_t count, const float *times) {
    float *values = clip_search(job, count, 4 * sizeof *values);
    for (size_t k = 0; k < count; k++) {
        const double x = 0.08 * sin(1.3 * times[k] + joint);
        const double z = 0.12 * sin((0.7 + 0.2 * joint) * times[k]);
        values[4 * k] = (float)x;
        values[4 * k + 2] = (float)z;
        values[4 * k + 3] = (float)sqrt(1 - x * x - z * z);
    }
    kt_track track = float_track(KT_PATH_ROTATION, 4, count, times, values);
    track.node = joint;
    return track;
}

chain chain_make(kt_job *job, uint32_t joint_count, uint32_t key_count) {
    assert_true(joint_count <= CHAIN_MOST_JOINTS);
    chain self = {.rig = {.nodes = clip_search(job, joint_count, sizeof(kt_node)),
                          .node_count = joint_count,
                          .meshes = clip_search(job, 1, sizeof(kt_mesh)),
                          .mesh_count = 1,
                          .surfaces = clip_search(job, 1, sizeof(kt_surface)),
                          .surface_count = 1},
                  .clip = {"sway", clip_search(job, joint_count, sizeof(kt_track)), joint_count}};
    uint32_t *joints = clip_search(job, joint_count, sizeof *joints);
    kt_matrix *binds = clip_search(job, joint_count, sizeof *binds);
    float *times = clip_search(job, key_count, sizeof *times);
    for (uint32_t k = 0; k < key_count; k++) {
        times[k] = (float)k / 30;
    }
    for (uint32_t j = 0; j < joint_count; j++) {
        self.rig.nodes[j] = (kt_node){.name = "joint",
                                      .parent = j ? j - 1 : KT_NO_NODE,
                                      .translation = {0, j ? 1 / (float)joint_count : 0, 0},
                                      .rotation = {0, 0, 0, 1},
                                      .scale = {1, 1, 1},
                                      .tolerance = -1};
        joints[j] = j;
        binds[j] = KT_IDENTITY;
        binds[j].m[10] = -(float)j / (float)joint_count;
        self.clip.tracks[j] = make_sway(job, j, key_count, times);
    }
    self.rig.meshes[0] = make_tube(job, joint_count);
    self.rig.surfaces[0] =
        (kt_surface){.skinned = true, .joint_count = joint_count, .joints = joints, .binds = binds};
    bool meshless = true;
    kt_rig_measure_size(job, &self.rig, &self.clip, 1, &meshless);
    assert_false(meshless);
    return self;
}

typedef struct vector {
    double v[4];
} vector;

static vector slerp_at(const kt_track *track, double time) {
    const uint32_t key = kt_track_find(track, time);
    const uint32_t next = key + 1 < track->count ? key + 1 : key;
    const double u =
        next == key ? 0
                    : (time - track->times[key]) / ((double)track->times[next] - track->times[key]);
    const float *a = kt_key_value(track, key);
    const float *b = kt_key_value(track, next);
    double dot = 0;
    for (int c = 0; c < 4; c++) {
        dot += (double)a[c] * b[c];
    }
    const double angle = fmax(acos(fmin(fabs(dot), 1)), 1e-9);
    vector q;
    for (int c = 0; c < 4; c++) {
        q.v[c] = sin((1 - u) * angle) * a[c] + copysign(sin(u * angle), dot) * b[c];
    }
    return q;
}

/* Carries a point from a joint's space to the world, one joint at a time. */
static vector to_world(const kt_rig *rig, const vector *turns, uint32_t joint, vector p) {
    for (; joint != KT_NO_NODE; joint = rig->nodes[joint].parent) {
        const double *q = turns[joint].v;
        const double scale = 2 / (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
        vector t;
        for (int c = 0; c < 3; c++) {
            t.v[c] =
                scale * (q[(c + 1) % 3] * p.v[(c + 2) % 3] - q[(c + 2) % 3] * p.v[(c + 1) % 3]);
        }
        for (int c = 0; c < 3; c++) {
            p.v[c] += q[3] * t.v[c] + q[(c + 1) % 3] * t.v[(c + 2) % 3] -
                      q[(c + 2) % 3] * t.v[(c + 1) % 3] + rig->nodes[joint].translation[c];
        }
    }
    return p;
}

static void add_shift(const kt_rig *rig, vector (*turns)[CHAIN_MOST_JOINTS], uint32_t joint,
                      vector point, double weight, vector *shift) {
    const vector was = to_world(rig, turns[0], joint, point);
    const vector is = to_world(rig, turns[1], joint, point);
    for (int c = 0; c < 3; c++) {
        shift->v[c] += weight * (is.v[c] - was.v[c]);
    }
}

static double length_of(vector p) {
    return sqrt(p.v[0] * p.v[0] + p.v[1] * p.v[1] + p.v[2] * p.v[2]);
}

static double error_at(const kt_rig *rig, vector (*turns)[CHAIN_MOST_JOINTS]) {
    const kt_mesh *mesh = rig->meshes;
    double most = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const float *p = mesh->positions + 3 * v;
        vector shift = {{0}};
        for (size_t i = 2 * v; i < 2 * v + 2; i++) {
            const vector local = {{p[0], p[1] + rig->surfaces->binds[mesh->joints[i]].m[10], p[2]}};
            add_shift(rig, turns, mesh->joints[i], local, mesh->weights[i], &shift);
        }
        most = fmax(most, length_of(shift));
    }
    for (uint32_t i = 0; i < 3 * rig->node_count; i++) {
        vector shell = {{0}};
        vector shift = {{0}};
        shell.v[i % 3] = rig->shell;
        add_shift(rig, turns, i / 3, shell, 1, &shift);
        most = fmax(most, length_of(shift));
    }
    return most;
}

double chain_error(const chain *self, const kt_clip *after) {
    const kt_track *first = self->clip.tracks;
    double most = 0;
    for (uint32_t step = 0; step <= 4 * (first->count - 1); step++) {
        vector turns[2][CHAIN_MOST_JOINTS] = {0};
        for (uint32_t j = 0; j < self->rig.node_count; j++) {
            turns[0][j] = slerp_at(&self->clip.tracks[j], step / 120.0);
            turns[1][j] = slerp_at(&after->tracks[j], step / 120.0);
        }
        most = fmax(most, error_at(&self->rig, turns));
    }
    return most;
}
