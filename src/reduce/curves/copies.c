/* Splits a vector curve into its components, joins them, and turns quaternions into angles. */
#include "reduce/curves/copies.h"

#include "anim/math.h"
#include "reduce/curves/shape.h"

/* Degrees. Near a gimbal lock a small turn changes the angles without bound, and the editor would
 * show a curve unlike the one that it had. */
static const double farthest_angle = 15;

/* One component of a key, as a scalar key. */
static kt_key scalar_of(const kt_key *key, uint32_t axis) {
    kt_key scalar = {
        .time = key->time, .source = key->source, .flags = key->flags & (KT_KEY_PASSED - 1)};
    kt_key_set_component(&scalar, 0, key, axis);
    return scalar;
}

static kt_key scalar_at(const kt_curve_edit *edit, uint32_t index, uint32_t axis) {
    const kt_key key = kt_edit_key(edit, index);
    return scalar_of(&key, axis);
}

/* Whether a scalar key is the original's key `index`, on each side that plays. */
static bool is_unchanged(const kt_key *key, const kt_curve *original, uint32_t index) {
    const kt_key was = kt_curve_key(original, index);
    return key->time == was.time && key->value[0] == was.value[0] &&
           (!index ||
            (key->in_slope[0] == was.in_slope[0] && key->in_weight[0] == was.in_weight[0])) &&
           (index + 1 == original->count ||
            (key->out_slope[0] == was.out_slope[0] && key->out_weight[0] == was.out_weight[0]));
}

/* A component may begin later than its vector, which holds it until then. Moves the last key of
 * that hold to where the component begins, and returns its index; 0 if there is no such hold. */
static uint32_t begin_at(float time, kt_key *keys, uint32_t count) {
    uint32_t first = 0;
    for (; keys[first].time < time; first++) {
        if (first + 1 == count || keys[first + 1].value[0] != keys[0].value[0]) {
            return 0;
        }
        if (keys[first + 1].time > time) {
            keys[first].time = time;
            return first;
        }
    }
    return first;
}

void kt_copy_derive(const kt_curve_edit *source, uint32_t axis, const kt_curve *original,
                    kt_curve_edit *copy, kt_arena *arena) {
    assert(axis < source->curve.width && original->width == 1);
    const uint32_t last = source->curve.count - 1;
    const float end = copy->curve.times[copy->curve.count - 1];
    kt_key *keys = kt_alloc(arena, last + 2, sizeof *keys);
    uint32_t count = 0;
    for (uint32_t i = 0; i <= last; i++) {
        if (i == last || !(source->flags[i] & KT_KEY_PASSED << axis)) {
            keys[count++] = scalar_at(source, i, axis);
        }
    }
    if (end > source->curve.times[last]) {
        keys[count - 1].out_slope[0] = 0;
        keys[count] = keys[count - 1];
        keys[count].time = end;
        keys[count].flags = 0;
        keys[count++].in_slope[0] = 0;
    }
    const uint32_t first = begin_at(original->times[0], keys, count);
    for (uint32_t i = first; i < count; i++) {
        keys[i].source = kt_curve_find(original, keys[i].time);
        if (!is_unchanged(&keys[i], original, keys[i].source)) {
            keys[i].flags |= KT_KEY_REFITTED;
        } else if (!(keys[i].flags & KT_KEY_REFITTED)) {
            const kt_key was = kt_curve_key(original, keys[i].source);
            kt_key_set_component(&keys[i], 0, &was, 0);
        }
    }
    kt_edit_set_keys(copy, keys + first, count - first, arena);
    kt_release(arena, keys);
}

/* ---- Euler angles */

/* The change of three angles that makes a small turn, by Cramer's rule. */
static void angles_for(const double *angles, const char *order, const double *turn,
                       double *change) {
    double rates[3][3];
    double volume = 0;
    kt_euler_rates(angles, order, rates);
    for (int c = 0; c < 3; c++) {
        const double *a = rates[(c + 1) % 3];
        const double *b = rates[(c + 2) % 3];
        change[c] = volume = 0;
        for (int i = 0; i < 3; i++) {
            const double normal = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
            change[c] += normal * turn[i];
            volume += normal * rates[c][i];
        }
        change[c] /= volume;
    }
}

/* The turn from some angles to a quaternion of either sign, if it is small; returns its size. */
static double turn_between(const double *angles, const char *order, const double *target,
                           double *turn) {
    double q[4];
    double dot = 0;
    kt_euler_to_quaternion(angles, order, q);
    for (int c = 0; c < 4; c++) {
        dot += q[c] * target[c];
    }
    kt_quaternion_turn(q, target, turn);
    for (int i = 0; i < 3; i++) {
        turn[i] /= dot;
    }
    return fabs(turn[0]) + fabs(turn[1]) + fabs(turn[2]);
}

static void slopes_for(const double *angles, const char *order, const double *q,
                       const float *slopes, float *found) {
    double turn[3];
    double change[3];
    kt_quaternion_turn(q, (const double[]){slopes[0], slopes[1], slopes[2], slopes[3]}, turn);
    angles_for(angles, order, turn, change);
    for (int c = 0; c < 3; c++) {
        found[c] = fabs(change[c]) < 1e-9 ? 0 : (float)change[c];
    }
}

/* By Newton's method, from the angles that played then. Those within rounding stay as they were. */
static bool convert_key(const kt_key *from, const kt_curve_edit *const angles[3], kt_key *key) {
    const char *order = angles[0]->curve.euler_order;
    const double q[4] = {from->value[0], from->value[1], from->value[2], from->value[3]};
    double were[3];
    double are[3];
    double turn[3];
    for (int c = 0; c < 3; c++) {
        kt_curve_sample(&angles[c]->curve, from->time, &were[c]);
        are[c] = were[c];
    }
    const bool unchanged = turn_between(are, order, q, turn) < 5e-6;
    for (int step = 0; !unchanged && step < 8; step++) {
        double change[3];
        (void)turn_between(are, order, q, turn);
        angles_for(are, order, turn, change);
        for (int c = 0; c < 3; c++) {
            are[c] += change[c];
        }
    }
    *key = (kt_key){.time = from->time};
    slopes_for(are, order, q, from->in_slope, key->in_slope);
    slopes_for(are, order, q, from->out_slope, key->out_slope);
    bool follows = turn_between(are, order, q, turn) < 5e-6;
    for (int c = 0; c < 3; c++) {
        const double change = fabs(are[c] - were[c]);
        key->value[c] = (float)(change < KT_COPY_ROUNDING ? were[c] : are[c]);
        key->in_weight[c] = key->out_weight[c] = KT_PLAIN_WEIGHT;
        follows = follows && change < farthest_angle &&
                  isfinite((double)key->in_slope[c] + key->out_slope[c]);
    }
    return follows;
}

/* A quaternion key that is as it was keeps the angles' keys that it had, for a smaller diff. */
static bool keep_key(const kt_key *from, const kt_curve *original,
                     const kt_curve_edit *const angles[3], kt_key *key) {
    const kt_key was = kt_curve_key(original, kt_curve_find(original, from->time));
    bool same = true;
    *key = (kt_key){.time = from->time};
    for (uint32_t c = 0; c < 4; c++) {
        same = same && was.value[c] == from->value[c] && was.in_slope[c] == from->in_slope[c] &&
               was.out_slope[c] == from->out_slope[c];
    }
    for (uint32_t c = 0; same && c < 3; c++) {
        const kt_key angle =
            kt_curve_key(&angles[c]->curve, kt_curve_find(&angles[c]->curve, from->time));
        kt_key_set_component(key, c, &angle, 0);
        same = angle.time == from->time;
    }
    return same;
}

/* Whether one angle's new keys keep the shape of its curve, once its holds have no slopes. */
static bool keeps_shape(const kt_shape *shape, uint32_t axis, kt_key *keys, uint32_t count) {
    for (uint32_t i = 0; i + 1 < count; i++) {
        kt_key span[2] = {scalar_of(&keys[i], axis), scalar_of(&keys[i + 1], axis)};
        const uint32_t from = kt_curve_find(&shape->curve, span[0].time);
        uint32_t to = kt_curve_find(&shape->curve, span[1].time);
        to += to + 1 < shape->curve.count && shape->curve.times[to] < span[1].time;
        if (from == to) {
            continue;
        }
        kt_shape_correct(shape, from, to, span);
        if (!kt_shape_allows(shape, from, to, span)) {
            return false;
        }
        keys[i].out_slope[axis] = span[0].out_slope[0];
        keys[i + 1].in_slope[axis] = span[1].in_slope[0];
    }
    return true;
}

kt_curve_edit kt_copy_to_euler(const kt_curve_edit *quaternions, const kt_curve *original,
                               const kt_curve_edit *const angles[3], kt_arena *arena) {
    const uint32_t count = quaternions->curve.count;
    kt_key *keys = kt_alloc(arena, count, sizeof *keys);
    bool follows = !quaternions->curve.in_weights;
    for (uint32_t i = 0; follows && i < count; i++) {
        const kt_key key = kt_edit_key(quaternions, i);
        follows = keep_key(&key, original, angles, &keys[i]) || convert_key(&key, angles, &keys[i]);
        keys[i].flags = key.flags & (KT_KEY_PASSED - 1);
    }
    for (uint32_t c = 0; follows && c < 3; c++) {
        const kt_shape shape = kt_shape_find(angles[c], arena);
        follows =
            keys[0].value[c] == angles[c]->curve.values[0] && keeps_shape(&shape, c, keys, count);
    }
    kt_curve_edit euler = {.curve = {.width = 3, .kind = KEYTRIM_CURVE_EULER}};
    kt_edit_set_keys(&euler, keys, follows ? count : 0, arena);
    kt_release(arena, keys);
    return euler;
}

/* ---- Joining */

/* Gives component `c` of keys, whose times are set, what a part plays there. */
static void join_component(const kt_curve_edit *part, uint32_t c, kt_key *keys, size_t count) {
    const kt_curve *curve = &part->curve;
    const uint32_t axis = curve->width > 1 ? c : 0;
    kt_curve_player player = {.curve = curve};
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = kt_curve_find(curve, keys[i].time);
        const kt_key key = scalar_at(part, index, axis);
        const bool own = key.time == keys[i].time;
        kt_key_set_component(&keys[i], c, &key, 0);
        keys[i].value[c] =
            own ? key.value[0] : (float)kt_curve_at(&player, keys[i].time)[axis] + 0.0F;
        keys[i].flags |= (uint8_t)(own ? key.flags : KT_KEY_REFITTED | KT_KEY_PASSED << c);
    }
    for (; count > 1; keys++, count--) {
        const uint32_t index = kt_curve_find(curve, keys[0].time);
        const bool inside = keys[0].time >= curve->times[0] && index + 1 < curve->count;
        kt_key span[2] = {scalar_at(part, index, axis), scalar_at(part, index + inside, axis)};
        if (inside) {
            kt_keys_cut(span, keys[0].time, keys[1].time);
        }
        keys[0].out_slope[c] = inside ? span[0].out_slope[0] : 0;
        keys[0].out_weight[c] = span[0].out_weight[0];
        keys[1].in_slope[c] = inside ? span[1].in_slope[0] : 0;
        keys[1].in_weight[c] = span[1].in_weight[0];
    }
}

kt_curve_edit kt_copy_join(const kt_curve_edit *parts, kt_curve whole, kt_sample_times times,
                           kt_arena *arena) {
    kt_key *keys = kt_alloc(arena, times.count, sizeof *keys);
    for (size_t i = 0; i < times.count; i++) {
        keys[i] = (kt_key){.time = times.times[i]};
    }
    for (uint32_t c = 0; c < whole.width; c++) {
        join_component(&parts[c], c, keys, times.count);
    }
    kt_curve_edit joined = {.curve = whole};
    kt_edit_set_keys(&joined, keys, (uint32_t)times.count, arena);
    kt_release(arena, keys);
    return joined;
}

/* ---- Comparing */

/* Looks at the keys of `grid`, and at two times between each pair, which pin a cubic down. */
static bool agrees_along(const kt_curve *source, uint32_t axis, const kt_curve *copy,
                         const kt_curve *grid) {
    kt_curve_player players[] = {{.curve = source}, {.curve = copy}};
    for (size_t step = 0; step <= 3 * ((size_t)grid->count - 1); step++) {
        const float *times = grid->times + step / 3;
        const double part = (double)(step % 3) / 3;
        const double time = times[0] + (part > 0 ? part * ((double)times[1] - times[0]) : 0);
        const double value = kt_curve_at(&players[0], time)[axis];
        const double copied = kt_curve_at(&players[1], time)[0];
        if (!(fabs(value - copied) <= KT_COPY_ROUNDING + 1e-6 * fabs(copied)) &&
            !(isnan(value) && isnan(copied))) {
            return false;
        }
    }
    return true;
}

/* Most copies have their source's very keys, and need no sampling. */
static bool has_same_keys(const kt_curve *source, uint32_t axis, const kt_curve *copy) {
    bool same = source->count == copy->count;
    for (uint32_t i = 0; same && i < source->count; i++) {
        kt_key key = kt_curve_key(source, i);
        kt_key_set_component(&key, 0, &key, axis);
        same = is_unchanged(&key, copy, i);
    }
    return same;
}

bool kt_copy_agrees(const kt_curve *source, uint32_t axis, const kt_curve *copy) {
    return source->pre_wrap == copy->pre_wrap && source->post_wrap == copy->post_wrap &&
           (has_same_keys(source, axis, copy) ||
            (agrees_along(source, axis, copy, copy) && agrees_along(source, axis, copy, source)));
}

bool kt_copy_euler_agrees(const kt_curve *quaternions, const kt_curve *const angles[3]) {
    for (uint32_t i = 0; i < quaternions->count; i++) {
        const float time = quaternions->times[i];
        double q[4];
        double played[3];
        double turn[3];
        kt_curve_sample(quaternions, time, q);
        for (int c = 0; c < 3; c++) {
            kt_curve_sample(angles[c], time, &played[c]);
        }
        /* Unity rounds the angles that it makes to a gimbal lock if they are near one. */
        const bool locked = fabs(remainder(played[0] - 90, 180)) < 0.5;
        if (!(turn_between(played, angles[0]->euler_order, q, turn) <
              (locked ? KT_DEGREE : KT_COPY_ROUNDING))) {
            return false;
        }
    }
    return true;
}
