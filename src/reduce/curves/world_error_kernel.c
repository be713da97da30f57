/* The metric of a curve in the world. The fit sees the error that all the other curves make, and so
 * cancels it. While one curve changes, the points below its joint stay where they are in the
 * joint's space, so they are posed once, at eight samples at a time, and kept. The errors are
 * exact. The derivatives only guide a fit, so they take the transform above a joint to be free of
 * shear. */
#include "reduce/curves/world_error.h"

#include <string.h>

#include "reduce/rounds/rounds.h"

/* A point's cost is e^2 + STEEPNESS e^8. A steeper one follows the largest error more closely, and
 * takes more steps to minimize. */
#define STEEPNESS 10.0F
/* How much faster than its slope that term's curvature grows: 7 along the error, and 1 across. */
#define CURVATURE 3.0F

/* Keeps a fit from running off along a change that moves nothing, as at a gimbal lock. */
static const double damping = 1e-5;

/* How much a quaternion's length may change. It does not show in one clip, but weighs in a
 * blend. */
#define LENGTH_LIMIT 0.02F

/* The rows of `terms`, summed over the points. The derivatives are by a shift along or a turn about
 * the parent's axes, or a scaling of the joint's. */
enum {
    COST = 0,
    GRADIENT = 1, /* 3 rows: half the first derivatives */
    HESSIAN = 4,  /* 6 rows: half the second ones, xx, yx, yy, zx, zy, zz */
    LENGTH = 10,  /* how much longer a quaternion has become, as a share of its length */

    TERM_ROWS,
    ALONE = TERM_ROWS, /* 6 more, for holds_alone */
    ALL_ROWS = ALONE + 6
};

enum { KEPT_BYTES = 1 << 23 /* of posed points; a window that needs more poses them again */ };

/* A driven joint is followed by the points of its subtree. */
typedef struct kept_point {
    kt_lanes is[3]; /* in the joint's space */
    kt_lanes was[3];
    kt_lanes error[3]; /* in the world, from the curves below the joint */
    kt_lanes weight;
    kt_lanes unplanted_weight;
} kept_point;

typedef struct kept_joint {
    kt_soa_matrix above; /* the original's */
    kt_soa_matrix above_delta;
    kt_soa_matrix was; /* local */
    kept_point points[];
} kept_joint;

typedef struct metric {
    kt_rows terms; /* the cost and its derivatives */

    const kt_curve *curve;
    kt_path path;
    const kt_channel *channel;
    kt_posed_node *const *joints;
    size_t joint_count;
    const kt_posed_node **chain; /* room for the nodes above one */
    /* What is kept of the posed points: slots of eight samples each, and where those start. */
    char *kept;

    size_t slot_size;
    size_t slot_count;
    size_t *starts;
} metric;

/* ---- Posing */

KT_INLINE kt_soa_matrix local_of(const kt_channel *channels, size_t side, size_t s) {
    kt_lanes rotation[4];
    kt_lanes scale[3];
    kt_soa_matrix local;
    kt_lanes *const parts[] = {local.m + 9, rotation, scale};
    KT_UNROLL
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_channel *channel = &channels[path];
        kt_rows_load(channel->rows[side], s * channel->step, path == KT_PATH_ROTATION ? 4 : 3,
                     parts[path]);
    }
    kt_soa_axes(rotation, scale, local.m);
    return local;
}

/* The results may be the arguments. */
static void pose_one(const kt_posed_node *node, const kt_soa_matrix *above,
                     const kt_soa_matrix *above_delta, size_t s, kt_soa_matrix *world,
                     kt_soa_matrix *delta) {
    const kt_soa_matrix was = local_of(node->channels, KT_BEFORE, s);
    const kt_soa_matrix is = local_of(node->channels, KT_AFTER, s);
    *delta = kt_soa_delta(above_delta, above, &was, &is);
    *world = kt_soa_multiply(above, &was);
}

/* Other threads read these nodes too, so nothing is kept in them. */
static void pose_above(const metric *error, const kt_posed_node *joint, size_t s,
                       kept_joint *kept) {
    size_t depth = 0;
    for (; joint->parent; joint = joint->parent) {
        error->chain[depth++] = joint->parent;
    }
    kept->above = kt_soa_splat(&joint->above);
    kept->above_delta = kt_soa_zero();
    while (depth--) {
        pose_one(error->chain[depth], &kept->above, &kept->above_delta, s, &kept->above,
                 &kept->above_delta);
    }
}

static void pose_below(kt_posed_node *joint, size_t s, kept_joint *kept) {
    kept->was = local_of(joint->channels, KT_BEFORE, s);
    const kt_soa_matrix world = kt_soa_multiply(&kept->above, &kept->was);
    joint->world = kt_soa_splat(&KT_IDENTITY);
    joint->delta = kt_soa_zero();
    kept_point *point = kept->points;
    for (kt_posed_node *node = joint; node != joint->end; node++) {
        if (node != joint) {
            pose_one(node, &node->parent->world, &node->parent->delta, s, &node->world,
                     &node->delta);
        }
        for (uint32_t p = 0; p < node->point_count; p++, point++) {
            kt_lanes shift[3];
            kt_soa_apply(&node->world, node->points[p], point->was);
            kt_soa_apply(&node->delta, node->points[p], shift);
            kt_axes_apply(world.m, shift, point->error);
            KT_UNROLL
            for (int i = 0; i < 3; i++) {
                point->is[i] = point->was[i] + shift[i];
            }
            point->unplanted_weight = kt_splat(node->weight);
            point->weight = !p && node->origin_weights ? kt_load(node->origin_weights + s)
                                                       : point->unplanted_weight;
        }
    }
}

static kept_joint *after(const kept_joint *kept, const kt_posed_node *joint) {
    return (kept_joint *)(kept->points + joint->points_below);
}

/* The first driven joint at the eight samples from `s`, which is a multiple of eight. */
static const kept_joint *posed_at(const metric *error, size_t s) {
    const size_t slot = s / KT_LANES % error->slot_count;
    kept_joint *first = (void *)(error->kept + slot * error->slot_size);
    kept_joint *kept = first;
    for (size_t j = 0; error->starts[slot] != s && j < error->joint_count; j++) {
        pose_above(error, error->joints[j], s, kept);
        pose_below(error->joints[j], s, kept);
        kept = after(kept, error->joints[j]);
    }
    error->starts[slot] = s;
    return first;
}

/* ---- Measuring */

/* Weighted sums over points, each at p in the driven joint's space and off by e in the world. */
typedef struct moments {
    kt_lanes weight;
    kt_lanes e[3];
    kt_lanes pp[9];
    kt_lanes pe[9];
} moments;

/* Returns the largest squared shares. A translation needs only the first two of the moments, and
 * the other paths only the rest. */
KT_INLINE kt_lanes sum_points(const kept_joint *kept, size_t count, const kt_soa_matrix *delta,
                              bool shifts, moments *found, kt_lanes *cost) {
    moments sums = {0};
    kt_lanes largest = {0};
    kt_lanes total = *cost;
    for (const kept_point *point = kept->points; point != kept->points + count; point++) {
        kt_lanes e[3];
        kt_axes_apply(delta->m, point->is, e);
        KT_UNROLL
        for (int i = 0; i < 3; i++) {
            e[i] += delta->m[9 + i] + point->error[i];
        }
        /* NaN and overflow count as far over the limit. */
        const kt_lanes share2 = kt_min(kt_dot3(e, e) * point->weight, kt_splat(1e4F));
        const kt_lanes steep = STEEPNESS * share2 * (share2 * share2);
        const kt_lanes slope = point->weight * (1.0F + 4.0F * steep);
        const kt_lanes curvature = point->weight * (1.0F + 4.0F * CURVATURE * steep);
        largest = kt_max(share2, largest);
        total += share2 * (1.0F + steep);
        sums.weight += curvature;
        KT_UNROLL
        for (int i = 0; shifts && i < 3; i++) {
            sums.e[i] += slope * e[i];
        }
        KT_UNROLL
        for (int i = 0; !shifts && i < 9; i++) {
            sums.pe[i] += slope * point->is[i / 3] * e[i % 3];
            if (i % 3 <= i / 3) {
                sums.pp[i] += curvature * point->is[i / 3] * point->is[i % 3];
            }
        }
    }
    KT_UNROLL
    for (int i = 0; i < 9; i++) {
        sums.pp[i] = i % 3 <= i / 3 ? sums.pp[i] : sums.pp[i % 3 * 3 + i / 3];
    }
    *found = sums;
    *cost = total;
    return largest;
}

KT_INLINE void add_shift_terms(const moments *sums, const kt_lanes *above, kt_lanes *terms) {
    KT_UNROLL
    for (size_t i = 0; i < 3; i++) {
        terms[GRADIENT + i] += kt_dot3(above + 3 * i, sums->e);
        terms[HESSIAN + i * (i + 3) / 2] += sums->weight * kt_dot3(above + 3 * i, above + 3 * i);
    }
}

/* The product of two matrices of axes, the second transposed. */
KT_INLINE void multiply_across(const kt_lanes *a, const kt_lanes *b, kt_lanes *out) {
    KT_UNROLL
    for (size_t c = 0; c < 3; c++) {
        kt_axes_apply(a, (const kt_lanes[]){b[c], b[3 + c], b[6 + c]}, out + 3 * c);
    }
}

/* A turn about the parent's axis i takes its axis j toward k. */
KT_INLINE void add_turn_terms(const moments *sums, const kt_lanes *above, const kt_lanes *local,
                              kt_lanes *terms) {
    kt_lanes pulls[9];
    kt_lanes half[9];
    kt_lanes spread[9];
    multiply_across(sums->pe, local, pulls);
    multiply_across(local, sums->pp, half);
    multiply_across(half, local, spread);
    const kt_lanes sizes[] = {kt_dot3(above, above), kt_dot3(above + 3, above + 3),
                              kt_dot3(above + 6, above + 6)};
    KT_UNROLL
    for (size_t i = 0; i < 3; i++) {
        const size_t j = (i + 1) % 3;
        const size_t k = (i + 2) % 3;
        terms[GRADIENT + i] +=
            kt_dot3(above + 3 * k, pulls + 3 * j) - kt_dot3(above + 3 * j, pulls + 3 * k);
        terms[HESSIAN + i * (i + 3) / 2] += sizes[k] * spread[4 * j] + sizes[j] * spread[4 * k];
        terms[HESSIAN + (j < k ? k * (k + 1) / 2 + j : j * (j + 1) / 2 + k)] -=
            sizes[i] * spread[3 * j + k];
    }
}

static void add_scale_terms(const moments *sums, const kt_lanes *above, const kt_channel *turn,
                            size_t s, kt_lanes *terms) {
    kt_lanes rotation[4];
    kt_lanes axes[9];
    kt_rows_load(turn->rows[KT_AFTER], s * turn->step, 4, rotation);
    kt_soa_axes(rotation, (const kt_lanes[]){kt_splat(1), kt_splat(1), kt_splat(1)}, axes);
    for (size_t i = 0; i < 3; i++) {
        kt_lanes axis[3];
        kt_axes_apply(above, axes + 3 * i, axis);
        terms[GRADIENT + i] += kt_dot3(axis, sums->pe + 3 * i);
        terms[HESSIAN + i * (i + 3) / 2] += kt_dot3(axis, axis) * sums->pp[4 * i];
    }
}

/* Returns the largest squared shares. */
KT_INLINE kt_lanes add_joint(kt_path path, const kt_posed_node *joint, const kept_joint *kept,
                             size_t s, kt_lanes *terms) {
    const kt_soa_matrix is = local_of(joint->channels, KT_AFTER, s);
    const kt_soa_matrix delta = kt_soa_delta(&kept->above_delta, &kept->above, &kept->was, &is);
    moments sums;
    if (path == KT_PATH_TRANSLATION) {
        const kt_lanes largest = sum_points(kept, joint->points_below, &delta, true, &sums, terms);
        add_shift_terms(&sums, kept->above.m, terms);
        return largest;
    }
    const kt_lanes largest = sum_points(kept, joint->points_below, &delta, false, &sums, terms);
    if (path == KT_PATH_ROTATION) {
        add_turn_terms(&sums, kept->above.m, is.m, terms);
    } else {
        add_scale_terms(&sums, kept->above.m, &joint->channels[KT_PATH_ROTATION], s, terms);
    }
    return largest;
}

KT_INLINE kt_lanes length_of(kt_rows rows, size_t s) {
    kt_lanes q[4];
    kt_rows_load(rows, s, 4, q);
    return kt_sqrt(kt_lanes_dot4(q, q));
}

void KT_KERNEL(kt_world_error_take)(const kt_key_search *search, size_t first, size_t end) {
    const metric *error = search->metric;
    const kt_curve *curve = error->curve;
    const kt_rows rows = error->channel->rows[KT_AFTER];
    const size_t width = error->path == KT_PATH_ROTATION ? 4 : 3;
    for (size_t s = first; s < end; s++) {
        kt_components value = search->values[s];
        if (curve->kind == KEYTRIM_CURVE_EULER) {
            double turn[4];
            kt_euler_to_quaternion((const double *)&search->values[s], curve->euler_order, turn);
            memcpy(&value, turn, sizeof value);
        }
        const kt_quad floats = __builtin_convertvector(value, kt_quad);
        for (size_t c = 0; c < width; c++) {
            rows.floats[c * rows.stride + s] = floats[c];
        }
    }
}

static float measure(const kt_key_search *search, size_t first, size_t end) {
    const metric *error = search->metric;
    KT_KERNEL(kt_world_error_take)(search, first, end);
    kt_lanes largest = {0};
    for (size_t s = first - first % KT_LANES; s < end; s += KT_LANES) {
        kt_lanes terms[TERM_ROWS];
        kt_rows_load((kt_rows){(float[KT_LANES]){0}, 0}, 0, TERM_ROWS, terms);
        kt_lanes found = {0};
        if (error->curve->width == 4) {
            const kt_lanes length = length_of(error->channel->rows[KT_AFTER], s);
            const kt_lanes excess = length - length_of(error->channel->rows[KT_BEFORE], s);
            terms[LENGTH] = excess / length;
            found = kt_max(excess * excess * (1 / (LENGTH_LIMIT * LENGTH_LIMIT)), found);
        }
        const kept_joint *kept = posed_at(error, s);
        for (size_t j = 0; j < error->joint_count; j++) {
            found = kt_max(add_joint(error->path, error->joints[j], kept, s, terms), found);
            kept = after(kept, error->joints[j]);
        }

        const kt_mask asked = kt_first_lanes(end - s) & ~kt_first_lanes(first > s ? first - s : 0);
        largest = kt_max(kt_select(asked, found, largest), largest);
        kt_rows_store(error->terms, s, TERM_ROWS, terms);
    }
    memcpy(search->costs + first, error->terms.floats + first, (end - first) * sizeof(float));
    return kt_top(largest);
}

/* Writes the largest share of a limit by which points move if the curve plays `values`, and no
 * other has changed. */
static void measure_alone(const metric *error, kt_rows values, size_t first, size_t end,
                          float *shares) {
    for (size_t s = first - first % KT_LANES; s < end; s += KT_LANES) {
        const kept_joint *kept = posed_at(error, s);
        kt_lanes largest = {0};
        for (size_t j = 0; j < error->joint_count; j++) {
            const kt_posed_node *joint = error->joints[j];
            kt_channel channels[] = {joint->channels[0], joint->channels[1], joint->channels[2]};
            channels[error->path].rows[KT_BEFORE] = values;
            const kt_soa_matrix is = local_of(channels, KT_BEFORE, s);
            const kt_soa_matrix change = kt_soa_add(&is, -1, &kept->was);
            const kt_soa_matrix delta = kt_soa_multiply_axes(&kept->above, &change);
            for (size_t p = 0; p < joint->points_below; p++) {
                kt_lanes e[3];
                kt_axes_apply(delta.m, kept->points[p].was, e);
                KT_UNROLL
                for (int i = 0; i < 3; i++) {
                    e[i] += delta.m[9 + i];
                }
                largest = kt_max(kt_dot3(e, e) * kept->points[p].unplanted_weight, largest);
            }
            kept = after(kept, joint);
        }
        kt_store(shares + s, kt_sqrt(largest));
    }
}

/* Whether the points stay within their limits if no other curve has changed, as when an avatar mask
 * plays this one alone. No measurement follows, so each sample leaves room for a peak beside it: an
 * eighth of the change's bend for a parabola, and a sixth since a cubic bends most at its ends. At
 * a key the bends on either side can cancel, so its neighbours' count too. */
static bool holds_alone(const kt_key_search *search, size_t first, size_t end) {
    const metric *error = search->metric;
    end += end < search->count;
    const size_t stride = error->terms.stride;
    const kt_rows *rows = error->channel->rows;
    float *shares = error->terms.floats + ALONE * stride;
    float *bends = shares + stride;
    const kt_rows bent = {bends + stride, stride};
    for (size_t c = 0; c < (error->path == KT_PATH_ROTATION ? 4U : 3U); c++) {
        const float *was = rows[KT_BEFORE].floats + c * stride;
        const float *is = rows[KT_AFTER].floats + c * stride;
        for (size_t s = first; s < end; s++) {
            const size_t step = s > first && s + 1 < end;
            const float bend = 2 * (is[s] - was[s]) - (is[s - step] - was[s - step]) -
                               (is[s + step] - was[s + step]);
            bent.floats[c * stride + s] = was[s] + bend / 6;
        }
    }
    measure_alone(error, rows[KT_AFTER], first, end, shares);
    measure_alone(error, bent, first, end, bends);
    bool holds = true;
    for (size_t s = first; holds && s < end; s++) {
        const float around = fmaxf(bends[s - (s > first)], bends[s + (s + 1 < end)]);
        holds = shares[s] + fmaxf(around, bends[s]) <= 1;
    }
    return holds;
}

/* ---- From terms to quadratics */

/* What a change of 1 in each component does along each of the terms' three axes. */
KT_INLINE void find_effects(const kt_curve *curve, size_t width, const kt_components *value,
                            kt_components *effects) {
    double rates[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    if (width == 4) {
        const kt_components q = *value * (2 / kt_total(*value * *value));
        effects[0] = (kt_components){q[3], -q[2], q[1], -q[0]};
        effects[1] = (kt_components){q[2], q[3], -q[0], -q[1]};
        effects[2] = (kt_components){-q[1], q[0], q[3], -q[2]};
        return;
    }
    if (curve->kind == KEYTRIM_CURVE_EULER) {
        kt_euler_rates((const double *)value, curve->euler_order, rates);
    }
    for (size_t i = 0; i < 3; i++) {
        effects[i] = (kt_components){rates[0][i], rates[1][i], rates[2][i], 0};
    }
}

KT_INLINE void expand_at(const kt_key_search *search, size_t width, size_t s,
                         kt_components *quadratic) {
    const metric *error = search->metric;
    const kt_components value = search->values[s];
    double terms[TERM_ROWS];
    KT_UNROLL
    for (size_t i = GRADIENT; i < TERM_ROWS; i++) {
        terms[i] = error->terms.floats[i * error->terms.stride + s];
    }
    const double *h = terms + HESSIAN;
    kt_components e[3];
    find_effects(error->curve, width, &search->values[s], e);
    const kt_components pulls[] = {h[0] * e[0] + h[1] * e[1] + h[3] * e[2],
                                   h[1] * e[0] + h[2] * e[1] + h[4] * e[2],
                                   h[3] * e[0] + h[4] * e[1] + h[5] * e[2]};
    const double least = damping * kt_total(pulls[0] * e[0] + pulls[1] * e[1] + pulls[2] * e[2]);
    const double weight = width == 4 ? 1 / (LENGTH_LIMIT * LENGTH_LIMIT) : 0;
    const kt_components outward = value * (width == 4 ? weight / kt_total(value * value) : 0);
    const kt_components gradient = terms[GRADIENT] * e[0] + terms[GRADIENT + 1] * e[1] +
                                   terms[GRADIENT + 2] * e[2] + weight * terms[LENGTH] * value;
    kt_components pull = -gradient;
    KT_UNROLL
    for (size_t c = 0; c < width; c++) {
        quadratic[c] = e[0][c] * pulls[0] + e[1][c] * pulls[1] + e[2][c] * pulls[2] +
                       value[c] * outward + least * (kt_components){c == 0, c == 1, c == 2, c == 3};
        pull += quadratic[c] * value[c];
    }
    quadratic[width] = pull;
    quadratic[width + 1] = value * (pull - gradient);
}

static void expand(const kt_key_search *search, size_t first, size_t end,
                   kt_components *quadratics) {
    quadratics += first * (search->rows + 2);
    for (size_t s = first; s < end; s++, quadratics += search->rows + 2) {
        if (search->rows == 4) {
            expand_at(search, 4, s, quadratics);
        } else {
            expand_at(search, 3, s, quadratics);
        }
    }
}

/* ---- Starting */

void KT_KERNEL(kt_world_error_start)(kt_key_search *search, const kt_world_curve *curve,
                                     kt_arena *arena) {
    metric *error = kt_alloc_zeroed(arena, 1, sizeof *error);
    const size_t stride = kt_padded(search->count);
    error->curve = &curve->work->before;
    error->path = kt_curve_path(error->curve);
    error->joints = curve->joints.items;
    error->joint_count = curve->joints.count;
    error->channel = &error->joints[0]->channels[error->path];
    assert(error->joint_count);
    size_t depths = 0;
    for (size_t j = 0; j < error->joint_count; j++) {
        error->slot_size +=
            sizeof(kept_joint) + error->joints[j]->points_below * sizeof(kept_point);
        for (const kt_posed_node *node = error->joints[j]; node; node = node->parent) {
            depths++;
        }
    }
    error->chain = kt_alloc(arena, depths, sizeof(kt_posed_node *));
    const size_t fitting = 1 + KEPT_BYTES / error->slot_size;
    error->slot_count = fitting < stride / KT_LANES ? fitting : stride / KT_LANES;
    error->kept = kt_alloc(arena, error->slot_count * error->slot_size + sizeof(kt_lanes), 1);
    error->kept += -(uintptr_t)error->kept % sizeof(kt_lanes);
    error->starts = kt_alloc(arena, error->slot_count, sizeof *error->starts);
    memset(error->starts, 0xff, error->slot_count * sizeof *error->starts);
    error->terms = (kt_rows){kt_alloc_zeroed(arena, ALL_ROWS, stride * sizeof(float)), stride};
    search->rows = error->curve->width;
    search->most_summed = SIZE_MAX;
    search->metric = error;
    search->measure = measure;
    search->expand = expand;
    search->accepts = holds_alone;
    kt_key_search_start(search, arena);
}
