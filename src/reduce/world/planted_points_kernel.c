/* Finding when a window's nodes are planted, and must stay put. */
#include "reduce/world/pose_error.h"

#include "measure/measurement.h"

/* The fit must find at rest whatever the verifying pass will, from fewer samples. So it looks less
 * far in time, allows more wandering, and takes in the samples next to those that it finds. */
#define REST_SECONDS (0.8 * KT_REST_SECONDS)
#define WANDERING 1.5F

bool KT_KERNEL(kt_planted_points_start)(kt_arena *arena, kt_pose_error *self) {
    const float *times = self->times;
    self->rest_starts = kt_alloc_zeroed(arena, 2 * kt_padded(self->count), sizeof(uint32_t));
    if (!self->rest_starts) {
        return false;
    }
    self->rest_ends = self->rest_starts + kt_padded(self->count);
    for (uint32_t s = 0, early = 0, late = 0; s < self->count; s++) {
        while (early + 1 < s && times[s] - times[early] > REST_SECONDS) {
            early++;
        }
        while (late + 1 < self->count &&
               (late <= s || times[late + 1] - times[s] <= REST_SECONDS)) {
            late++;
        }
        self->rest_starts[s] = early;
        self->rest_ends[s] = late;
    }
    return true;
}

static void locate(const kt_pose_error *self, kt_rows world, const float *point, kt_rows places) {
    for (size_t r = 0; r < 3; r++) {
        const float *m = world.floats + r * world.stride;
        float *place = places.floats + r * places.stride;
        for (size_t s = 0; s < self->count; s += KT_LANES) {
            kt_store(place + s, kt_load(m + s) * point[0] +
                                    kt_load(m + 3 * world.stride + s) * point[1] +
                                    kt_load(m + 6 * world.stride + s) * point[2] +
                                    kt_load(m + 9 * world.stride + s));
        }
    }
}

/* Across a longer interval it may go further. */
KT_INLINE kt_mask stays(const kt_pose_error *self, kt_rows places, size_t s, const uint32_t *others,
                        float radius) {
    kt_lanes there;
    kt_gather(self->times, others + s, 1, 1, &there);
    const kt_lanes seconds = kt_abs(there - kt_load(self->times + s));
    const kt_lanes reach = kt_max(seconds * (float)(1 / REST_SECONDS), kt_splat(1)) * radius;
    kt_lanes distance2 = {0};
    for (const float *row = places.floats; row != places.floats + 3 * places.stride;
         row += places.stride) {
        kt_gather(row, others + s, 1, 1, &there);
        distance2 += (there - kt_load(row + s)) * (there - kt_load(row + s));
    }
    return ~kt_above(distance2, reach * reach);
}

/* Writes the point's weight where it is planted, and else 0. Returns whether it ever is. */
static bool weigh(const kt_pose_error *self, const kt_planted_point *point, kt_rows places,
                  const float *forced, float *weights) {
    const float radius = WANDERING * point->radius;
    const kt_rig *rig = self->plan->pair->prepared->rig;
    const float band = point->is_joint ? (float)(KT_GROUND_SHARE * rig->size + point->radius) : -1;
    kt_mask any = {0};
    for (size_t s = 0; s < self->count; s += KT_LANES) {
        kt_store(weights + s, kt_load(forced + s) * point->weight);
        any |= kt_above(kt_load(forced + s), kt_splat(0)) & kt_first_lanes(self->count - s);
    }
    for (size_t s = 0; s < self->count; s += KT_LANES) {
        kt_mask planted = stays(self, places, s, self->rest_starts, radius);
        if (kt_any(planted)) {
            planted &= stays(self, places, s, self->rest_ends, radius);
        }
        const kt_lanes height = kt_load(places.floats + places.stride + s) - (float)rig->ground;
        planted |= ~kt_above(kt_abs(height), kt_splat(band));
        planted &= kt_first_lanes(self->count - s);
        any |= planted;
        for (size_t at = s; kt_any(planted) && at < s + KT_LANES; at++) {
            for (size_t near = at - (at > 0);
                 planted[at - s] && near <= at + 1 && near < self->count; near++) {
                weights[near] = weights[near] > point->weight ? weights[near] : point->weight;
            }
        }
    }
    return kt_any(any);
}

void KT_KERNEL(kt_planted_points_mark)(const kt_pose_error *self, uint32_t j, const float *forced,
                                       kt_rows scratch) {
    const kt_joint *joint = &self->plan->joints[j];
    kt_joint_rows *rows = &self->joints[j];
    for (const kt_planted_point *point = joint->planted;
         point != joint->planted + joint->planted_count; point++) {
        float *first = rows->moving.floats + 4 * rows->planted_count * rows->moving.stride;
        float *weights = first + 3 * rows->moving.stride;
        locate(self, rows->world, point->point, scratch);
        if (!weigh(self, point, scratch, forced, weights)) {
            continue;
        }
        for (size_t r = 0; r < 3; r++) {
            for (size_t s = 0; s < self->count; s++) {
                first[r * rows->moving.stride + s] = point->point[r] * weights[s];
            }
        }
        rows->planted_count++;
    }
}
