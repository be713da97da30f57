#include "reduce/anchors.h"

/* The fit must find at rest whatever the verifying pass will, from fewer samples. So it looks less
 * far in time, allows more wandering, and takes in the samples next to those that it finds. */
#define REST_SECONDS (0.8 * KT_REST_SECONDS)
#define WANDERING 1.1F

static void locate(const kt_pose_error *pose_error, kt_rows world, const float *point,
                   kt_rows places) {
    for (size_t r = 0; r < 3; r++) {
        const float *m = world.floats + r * world.stride;
        float *place = places.floats + r * places.stride;
        for (size_t s = 0; s < pose_error->count; s++) {
            place[s] = m[s] * point[0] + m[3 * world.stride + s] * point[1] +
                       m[6 * world.stride + s] * point[2] + m[9 * world.stride + s];
        }
    }
}

/* Across a longer gap it may go further. */
static bool stays(const kt_pose_error *pose_error, kt_rows places, size_t from, size_t to,
                  float radius) {
    const float seconds = fabsf(pose_error->times[to] - pose_error->times[from]);
    const float reach = seconds > REST_SECONDS ? radius * seconds / (float)REST_SECONDS : radius;
    float distance2 = 0;
    for (const float *row = places.floats; row != places.floats + 3 * places.stride;
         row += places.stride) {
        distance2 += (row[to] - row[from]) * (row[to] - row[from]);
    }
    return distance2 <= reach * reach;
}

/* Writes the anchor's weight where it is at rest, and else 0. Returns whether it ever is. */
static bool weigh(const kt_pose_error *pose_error, const kt_planted_point *planted_point,
                  kt_rows places, const float *forced, float *weights) {
    const float *times = pose_error->times;
    const float radius = WANDERING * planted_point->radius;
    bool any = false;
    for (size_t s = 0; s < pose_error->count; s++) {
        weights[s] = planted_point->weight * forced[s];
        any |= forced[s] > 0;
    }
    for (size_t s = 0, early = 0, late = 0; s < pose_error->count; s++) {
        while (early + 1 < s && times[s] - times[early] > REST_SECONDS) {
            early++;
        }
        while (late + 1 < pose_error->count &&
               (late <= s || times[late + 1] - times[s] <= REST_SECONDS)) {
            late++;
        }
        if (stays(pose_error, places, s, early, radius) &&
            stays(pose_error, places, s, late, radius)) {
            for (size_t near = s - (s > 0); near <= s + 1 && near < pose_error->count; near++) {
                weights[near] =
                    weights[near] > planted_point->weight ? weights[near] : planted_point->weight;
            }
            any = true;
        }
    }
    return any;
}

void kt_planted_points_mark(const kt_pose_error *pose_error, uint32_t j, const float *forced,
                            kt_rows scratch) {
    const kt_joint *joint = &pose_error->plan->joints[j];
    kt_joint_rows *rows = &pose_error->joints[j];
    for (const kt_planted_point *planted_point = joint->planted_points;
         planted_point != joint->planted_points + joint->planted_point_count; planted_point++) {
        float *first = rows->moving.floats + 4 * rows->planted_point_count * rows->moving.stride;
        float *weights = first + 3 * rows->moving.stride;
        locate(pose_error, rows->world, planted_point->point, scratch);
        if (!weigh(pose_error, planted_point, scratch, forced, weights)) {
            continue;
        }
        for (size_t r = 0; r < 3; r++) {
            for (size_t s = 0; s < pose_error->count; s++) {
                first[r * rows->moving.stride + s] = planted_point->point[r] * weights[s];
            }
        }
        rows->planted_point_count++;
    }
}
