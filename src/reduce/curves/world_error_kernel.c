/* Poses a subtree at eight samples at once. The errors are exact. The derivatives only guide a fit,
 * so they take the transform above a joint to be free of shear. */
#include "reduce/curves/world_error.h"

/* A point's cost is e^2 + STEEPNESS e^8. A steeper one follows the largest error more closely, and
 * takes more steps to minimize. */
#define STEEPNESS 30.0F
/* How much faster than its slope that term's curvature grows: 7 along the error, and 1 across. */
#define CURVATURE 3.0F

/* No measurement follows the search for a curve alone, so it leaves more for peaks between samples.
 */
#define ALONE_SHARE 0.97F

KT_INLINE void load_channel(const kt_channel *channel, unsigned side, size_t s, size_t width,
                            kt_lanes *lanes) {
    kt_rows_load(channel->rows[side], s * channel->step, width, lanes);
}

/* `changed` has a bit for each path that plays as it is now. */
KT_INLINE kt_soa_matrix local_of(const kt_posed_node *node, unsigned changed, size_t s) {
    kt_lanes rotation[4];
    kt_lanes scale[3];
    kt_soa_matrix local;
    load_channel(node->channels[KT_PATH_TRANSLATION], changed >> KT_PATH_TRANSLATION & 1, s, 3,
                 local.m + 9);
    load_channel(node->channels[KT_PATH_ROTATION], changed >> KT_PATH_ROTATION & 1, s, 4, rotation);
    load_channel(node->channels[KT_PATH_SCALE], changed >> KT_PATH_SCALE & 1, s, 3, scale);
    kt_soa_axes(rotation, scale, local.m);
    return local;
}

static void pose_node(kt_posed_node *node, const kt_soa_matrix *above,
                      const kt_soa_matrix *above_delta, size_t s) {
    const kt_soa_matrix was = local_of(node, 0, s);
    const kt_soa_matrix is = local_of(node, ~0U, s);
    node->delta = kt_soa_delta(above_delta, above, &was, &is);
    node->world = kt_soa_multiply(above, &was);
}

void KT_KERNEL(kt_world_error_enter)(const kt_world_error *error, uint32_t *chain) {
    static const kt_soa_matrix no_delta;
    for (const kt_driven_node *driven = error->driven;
         driven != error->driven + error->driven_count; driven++) {
        size_t depth = 0;
        uint32_t top = driven->node;
        while (error->nodes[top].parent != KT_NONE) {
            top = chain[depth++] = error->nodes[top].parent;
        }
        const kt_soa_matrix still = kt_soa_splat(&error->nodes[top].above);
        for (size_t s = 0; s < error->samples.count; s += KT_LANES) {
            const kt_soa_matrix *world = &still;
            const kt_soa_matrix *delta = &no_delta;
            for (size_t i = depth; i--;) {
                kt_posed_node *node = &error->nodes[chain[i]];
                pose_node(node, world, delta, s);
                world = &node->world;
                delta = &node->delta;
            }
            kt_rows_store(driven->above, s, 12, world->m);
            kt_rows_store(driven->above, 12 * driven->above.stride + s, 12, delta->m);
        }
    }
}

/* Weighted sums over points, each at r from the driven joint and off by e. */
typedef struct moments {
    kt_lanes largest;
    kt_lanes cost;
    kt_lanes weight;
    kt_lanes e[3];
    kt_lanes rr[3][3]; /* the lower triangle */
    kt_lanes er[3][3];
} moments;

KT_INLINE void add_point(moments *sums, const kt_lanes *r, const kt_lanes *e, kt_lanes weight) {
    /* NaN and overflow count as far over the limit. */
    const kt_lanes share2 = kt_min(kt_dot3(e, e) * weight, kt_splat(1e4F));
    const kt_lanes steep = STEEPNESS * share2 * share2 * share2;
    const kt_lanes slope = weight * (1.0F + 4.0F * steep);
    const kt_lanes curvature = weight * (1.0F + 4.0F * CURVATURE * steep);
    sums->largest = kt_max(share2, sums->largest);
    sums->cost += share2 * (1.0F + steep);
    sums->weight += curvature;
    KT_UNROLL
    for (int i = 0; i < 3; i++) {
        const kt_lanes pull = slope * e[i];
        const kt_lanes arm = curvature * r[i];
        sums->e[i] += pull;
        KT_UNROLL
        for (int j = 0; j < 3; j++) {
            sums->er[i][j] += pull * r[j];
            if (j <= i) {
                sums->rr[i][j] += arm * r[j];
            }
        }
    }
}

KT_INLINE void add_node(moments *sums, const kt_posed_node *node, const kt_lanes *joint, size_t s) {
    for (uint32_t p = 0; p < node->point_count; p++) {
        kt_lanes r[3];
        kt_lanes e[3];
        kt_soa_apply(&node->world, node->points[p], r);
        kt_soa_apply(&node->delta, node->points[p], e);
        KT_UNROLL
        for (int i = 0; i < 3; i++) {
            r[i] -= joint[i];
        }
        add_point(sums, r, e,
                  !p && node->origin_weights ? kt_load(node->origin_weights + s)
                                             : kt_splat(node->weight));
    }
}

static void add_translation_terms(const moments *sums, const kt_lanes *axes, kt_lanes *terms) {
    for (size_t i = 0, at = KT_TERM_HESSIAN; i < 3; i++) {
        terms[KT_TERM_GRADIENT + i] += kt_dot3(axes + 3 * i, sums->e);
        for (size_t j = 0; j <= i; j++) {
            terms[at++] += sums->weight * kt_dot3(axes + 3 * i, axes + 3 * j);
        }
    }
}

/* Adds the terms of three changes, each of which moves a point by its matrix times r. */
static void add_linear_terms(const moments *sums, kt_lanes (*changes)[3][3], kt_lanes *terms) {
    for (size_t i = 0, at = KT_TERM_HESSIAN; i < 3; i++) {
        kt_lanes spread[3][3];
        for (size_t row = 0; row < 3; row++) {
            terms[KT_TERM_GRADIENT + i] += kt_dot3(changes[i][row], sums->er[row]);
            for (size_t c = 0; c < 3; c++) {
                spread[row][c] = kt_dot3(changes[i][row], sums->rr[c]);
            }
        }
        for (size_t j = 0; j <= i; j++) {
            terms[at++] += kt_dot3(spread[0], changes[j][0]) + kt_dot3(spread[1], changes[j][1]) +
                           kt_dot3(spread[2], changes[j][2]);
        }
    }
}

/* A turn about one of the parent's axes is one about the normal of the other two, which has the
 * right sense under a mirror too. */
static void find_turn(const kt_lanes *axes, size_t i, kt_lanes (*change)[3]) {
    const kt_lanes *from = axes + 3 * ((i + 1) % 3);
    const kt_lanes *to = axes + 3 * ((i + 2) % 3);
    const kt_lanes lengths = kt_sqrt(kt_dot3(from, from)) * kt_sqrt(kt_dot3(to, to));
    const kt_lanes unit = 1.0F / kt_max(lengths, kt_splat(1e-30F));
    for (size_t row = 0; row < 3; row++) {
        for (size_t c = 0; c < 3; c++) {
            change[row][c] = (to[row] * from[c] - from[row] * to[c]) * unit;
        }
    }
}

static void find_scaling(const kt_lanes *axis, kt_lanes scale, kt_lanes (*change)[3]) {
    const kt_lanes size = kt_dot3(axis, axis) * scale;
    const kt_lanes unit =
        kt_select(kt_above(kt_abs(size), kt_splat(1e-24F)), 1.0F / size, kt_splat(0));
    for (size_t row = 0; row < 3; row++) {
        for (size_t c = 0; c < 3; c++) {
            change[row][c] = axis[row] * axis[c] * unit;
        }
    }
}

/* Returns the largest squared shares. */
static kt_lanes add_subtree(const kt_world_error *error, const kt_driven_node *driven, size_t s,
                            kt_lanes *terms) {
    kt_posed_node *joint = &error->nodes[driven->node];
    kt_soa_matrix above;
    kt_soa_matrix above_delta;
    kt_rows_load(driven->above, s, 12, above.m);
    kt_rows_load(driven->above, 12 * driven->above.stride + s, 12, above_delta.m);
    moments sums = {0};
    for (kt_posed_node *node = joint; node != error->nodes + joint->end; node++) {
        const kt_posed_node *parent = node == joint ? NULL : &error->nodes[node->parent];
        pose_node(node, parent ? &parent->world : &above, parent ? &parent->delta : &above_delta,
                  s);
        add_node(&sums, node, joint->world.m + 9, s);
    }
    terms[KT_TERM_COST] += sums.cost;
    if (error->path == KT_PATH_TRANSLATION) {
        add_translation_terms(&sums, above.m, terms);
        return sums.largest;
    }
    kt_lanes scale[3];
    kt_lanes changes[3][3][3];
    load_channel(joint->channels[KT_PATH_SCALE], KT_BEFORE, s, 3, scale);
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = 0; j < i; j++) {
            sums.rr[j][i] = sums.rr[i][j];
        }
        if (error->path == KT_PATH_ROTATION) {
            find_turn(above.m, i, changes[i]);
        } else {
            find_scaling(joint->world.m + 3 * i, scale[i], changes[i]);
        }
    }
    add_linear_terms(&sums, changes, terms);
    return sums.largest;
}

float KT_KERNEL(kt_world_error_measure)(const kt_world_error *error, size_t first, size_t end,
                                        float enough) {
    kt_lanes largest = {0};
    for (size_t s = first; s < end && !(kt_top(largest) > enough); s += KT_LANES) {
        kt_lanes terms[KT_TERM_ROWS] = {0};
        for (size_t i = 0; i < error->driven_count; i++) {
            const kt_lanes found = add_subtree(error, &error->driven[i], s, terms);
            largest = kt_max(kt_select(kt_first_lanes(end - s), found, largest), largest);
        }
        kt_rows_store(error->terms, s, KT_TERM_ROWS, terms);
    }
    return kt_top(largest);
}

bool KT_KERNEL(kt_world_error_holds_alone)(const kt_world_error *error, size_t first, size_t end) {
    bool holds = true;
    for (size_t i = 0; holds && i < error->driven_count; i++) {
        kt_posed_node *joint = &error->nodes[error->driven[i].node];
        for (size_t s = first; holds && s < end; s += KT_LANES) {
            kt_soa_matrix above;
            kt_rows_load(error->driven[i].above, s, 12, above.m);
            const kt_soa_matrix was = local_of(joint, 0, s);
            const kt_soa_matrix is = local_of(joint, 1U << error->path, s);
            const kt_soa_matrix change = kt_soa_add(&is, -1, &was);
            joint->delta = kt_soa_multiply_axes(&above, &change);
            kt_lanes largest = {0};
            for (kt_posed_node *node = joint; node != error->nodes + joint->end; node++) {
                if (node != joint) {
                    const kt_soa_matrix local = local_of(node, 0, s);
                    node->delta = kt_soa_multiply(&error->nodes[node->parent].delta, &local);
                }
                for (uint32_t p = 0; p < node->point_count; p++) {
                    kt_lanes e[3];
                    kt_soa_apply(&node->delta, node->points[p], e);
                    largest = kt_max(kt_dot3(e, e) * node->weight, largest);
                }
            }
            holds = !kt_any(kt_above(largest, kt_splat(ALONE_SHARE * ALONE_SHARE)) &
                            kt_first_lanes(end - s));
        }
    }
    return holds;
}
