/* Finding the point that moves furthest, by branch and bound over the vertex trees. */
#include "measure/verify.h"

#include <string.h>

/* Bounds are computed in floats, and must stay bounds. */
#define SLACK 1.0001F

typedef struct view {
    kt_scan *scan;
    size_t block;
    kt_mask valid;
    const kt_moving_surface *surface;
    size_t morph_count; /* in use */
} view;

KT_INLINE kt_lanes length_of(const kt_lanes *v) {
    return kt_sqrt(kt_dot3(v, v));
}

KT_INLINE bool passes(const view *self, kt_lanes errors, kt_lanes bar) {
    return kt_any(kt_above(errors, bar) & self->valid);
}

/* The error up to which a point of this node teaches nothing. */
KT_INLINE kt_lanes bar_for(const view *self, uint32_t moving_node, kt_limit limit) {
    const kt_scan *scan = self->scan;
    const kt_measurement *peaks = scan->peaks;
    kt_lanes bar = kt_splat(peaks ? (float)peaks->world.error : INFINITY);
    if (peaks && peaks->nodes) {
        bar = kt_min(scan->errors, scan->shares * limit.stated);
        if (moving_node != KT_NONE) {
            bar = kt_min(bar, kt_splat((float)peaks->nodes[moving_node].error));
        }
    }
    return kt_min(bar, kt_splat(limit.held));
}

KT_INLINE const float *times_of(const view *self) {
    return self->scan->pose.pair->samples.times + self->scan->sample;
}

static void raise_peak(const view *self, kt_peak *peak, kt_lanes errors, uint32_t moving_node,
                       float limit) {
    if (kt_top(errors) > peak->error) {
        const size_t lane = kt_top_lane(errors);
        *peak = (kt_peak){.error = errors[lane],
                          .time = times_of(self)[lane],
                          .index = self->scan->pose.pair->nodes[moving_node].node,
                          .playback = self->scan->playback,
                          .limit = limit};
    }
}

/* NaN, and what lies past the last sample, become 0. */
KT_INLINE kt_lanes valid_of(const view *self, kt_lanes errors) {
    return kt_select(self->valid, kt_max(errors, kt_splat(0)), kt_splat(0));
}

static void note(const view *self, uint32_t moving_node, kt_lanes errors, float limit) {
    kt_scan *scan = self->scan;
    kt_measurement *peaks = scan->peaks;
    errors = valid_of(self, errors);
    if (peaks) {
        raise_peak(self, &peaks->world, errors, moving_node, limit);
    }
    if (peaks && peaks->nodes) {
        scan->errors = kt_max(errors, scan->errors);
        scan->shares = kt_max(errors / limit, scan->shares);
        raise_peak(self, &peaks->share, errors / limit, moving_node, limit);
        raise_peak(self, &peaks->nodes[moving_node], errors, moving_node, limit);
    }
}

/* Notes the lanes in which `excess` is above 1. Returns where to put the point, if it is the worst
 * of its kind at the node so far; else NULL. */
static float *blame(const view *self, uint32_t moving_node, kt_violation_kind kind,
                    kt_lanes excess) {
    kind = kind == KT_VIOLATION_POINT && self->scan->pose.nlerp ? KT_VIOLATION_NLERP : kind;
    if (moving_node == KT_NONE || !passes(self, excess, kt_splat(1))) {
        return NULL;
    }
    kt_violation *own = &self->scan->violations[moving_node][kind];
    if (own->excess == 0) {
        *own = (kt_violation){
            .kind = kind, .moving_node = moving_node, .start = INFINITY, .end = -INFINITY};
    }
    self->scan->exceeded = true;
    excess = valid_of(self, excess);
    const float *times = times_of(self);
    for (size_t lane = 0; lane < KT_LANES; lane++) {
        own->start = excess[lane] > 1 && times[lane] < own->start ? times[lane] : own->start;
        own->end = excess[lane] > 1 && times[lane] > own->end ? times[lane] : own->end;
    }
    const size_t lane = kt_top_lane(excess);
    if (excess[lane] <= own->excess) {
        return NULL;
    }
    own->excess = excess[lane];
    own->time = times[lane];
    return own->point;
}

/* `largest` is at least 1, and the magnitude of the weights, by which their rounding goes. */
static void note_weights(const view *self, uint32_t n, kt_lanes errors, kt_lanes largest,
                         kt_violation_kind kind) {
    const kt_clip_pair *pair = self->scan->pose.pair;
    kt_measurement *peaks = self->scan->peaks;
    errors = valid_of(self, errors);
    const kt_lanes shares = kt_tolerance_at(pair, n) > 0 ? errors / (float)KT_WEIGHT_TOLERANCE
                                                         : errors / (largest * (float)KT_ROUNDING);
    if (peaks) {
        peaks->weight_error = fmax(peaks->weight_error, kt_top(errors));
        peaks->weight_share = fmax(peaks->weight_share, kt_top(shares));
    }
    if (peaks && pair->options.limited) {
        blame(self, n, kind, shares * SLACK);
    }
}

static void scan_weights(const view *self, uint32_t n) {
    const kt_node_pose *pose = &self->scan->pose.nodes[n];
    kt_lanes most = {0};
    kt_lanes largest = kt_splat(1);
    for (size_t m = 0; m < pose->weight_count; m++) {
        const size_t at = m * pose->weights[0].stride + self->block * KT_LANES;
        const kt_lanes was = kt_load(pose->weights[KT_BEFORE].floats + at);
        most = kt_max(kt_abs(kt_load(pose->weights[KT_AFTER].floats + at) - was), most);
        largest = kt_max(kt_abs(was), largest);
    }
    note_weights(self, n, most, largest, KT_VIOLATION_MORPH);
}

/* Looks at a node's origin in the lanes in which it is planted. */
static void scan_planted(const view *self, uint32_t n, int32_t bits, kt_lanes errors2) {
    kt_measurement *peaks = self->scan->peaks;
    const kt_limit limit = self->scan->planted_limits[n];
    const kt_mask lanes = ((kt_mask){1, 2, 4, 8, 16, 32, 64, 128} & bits) != 0;
    const kt_lanes errors = valid_of(self, kt_select(lanes, kt_sqrt(errors2), kt_splat(0)));
    const double share = kt_top(errors) / limit.stated;
    peaks->planted_share = share > peaks->planted_share ? share : peaks->planted_share;
    raise_peak(self, &peaks->planted, errors, n, limit.stated);
    if (peaks->slides) {
        raise_peak(self, &peaks->slides[n], errors, n, limit.stated);
    }
    blame(self, n, KT_VIOLATION_PLANTED, errors / limit.held);
}

/* Looks at a node's origin and its shell. */
static void scan_node(const view *self, uint32_t n) {
    kt_scan *scan = self->scan;
    const kt_moving_node *moving_node = &scan->pose.pair->nodes[n];
    const kt_lanes *delta = scan->pose.nodes[n].delta[self->block].m;
    kt_lanes errors2[4];
    kt_lanes most = errors2[3] = kt_dot3(delta + 9, delta + 9);
    for (size_t axis = 0; axis < 3; axis++) {
        kt_lanes shift[3];
        for (size_t r = 0; r < 3; r++) {
            shift[r] = delta[9 + r] + delta[3 * axis + r] * moving_node->shell[axis];
        }
        errors2[axis] = kt_dot3(shift, shift);
        most = kt_max(errors2[axis], most);
    }
    const kt_limit limit = scan->limits[n];
    if (passes(self, kt_sqrt(most), bar_for(self, n, limit))) {
        note(self, n, kt_sqrt(most), limit.stated);
        for (size_t i = 0; i < 4; i++) {
            float *point = blame(self, n, KT_VIOLATION_POINT, kt_sqrt(errors2[i]) / limit.held);
            for (size_t c = 0; point && c < 3; c++) {
                point[c] = c == i ? moving_node->shell[c] : 0;
            }
        }
    }
    if (scan->peaks && moving_node->planted[scan->sample / KT_LANES]) {
        scan_planted(self, n, moving_node->planted[scan->sample / KT_LANES], errors2[3]);
    }
    if (scan->pose.nodes[n].weight_count) {
        scan_weights(self, n);
    }
    if (kt_rig_node(scan->pose.pair, n)->kind == KT_NODE_EXPRESSION) {
        note_weights(self, n, scan->pose.nodes[n].expression[self->block], kt_splat(1),
                     KT_VIOLATION_POINT);
    }
}

/* A bound on how far one slot moves anything in a box. With e the shift at the center and A d the
 * rest, |e + A d|^2 = |e|^2 + 2 e.Ad + |Ad|^2, and only the last and smallest term is loose. */
KT_INLINE kt_lanes box_bound(const kt_slot_pose *slot, const kt_box *box) {
    kt_lanes shift[3];
    kt_soa_apply(&slot->delta, box->center, shift);
    kt_lanes along = {0};
    kt_lanes across = {0};
    KT_UNROLL
    for (size_t axis = 0; axis < 3; axis++) {
        along += kt_abs(kt_dot3(shift, slot->delta.m + 3 * axis)) * box->half[axis];
        across += slot->axes[axis] * box->half[axis];
    }
    return kt_sqrt(kt_dot3(shift, shift) + 2.0F * along + across * across) * SLACK;
}

static void pose_slot(const view *self, uint32_t index) {
    const kt_scan *scan = self->scan;
    const kt_moving_surface *surface = self->surface;
    const uint32_t joint = surface->tree->slot_joints[index];
    const uint32_t moving_node = surface->nodes[index];
    const kt_node_pose *pose = moving_node == KT_NONE ? NULL : &scan->pose.nodes[moving_node];
    const kt_soa_matrix bind = kt_soa_splat(&surface->surface->binds[joint]);
    kt_slot_pose *slot = &scan->slots[index];
    slot->delta = pose ? kt_soa_multiply(&pose->delta[self->block], &bind) : kt_soa_zero();
    slot->limit = scan->limits[pose ? moving_node : scan->pose.pair->node_count];
    for (size_t axis = 0; axis < 3; axis++) {
        slot->axes[axis] = length_of(slot->delta.m + 3 * axis);
    }
    slot->bound = box_bound(slot, &surface->tree->slot_boxes[index]);
    if (self->morph_count) {
        const kt_matrix *rest =
            &scan->pose.pair->prepared->hierarchy.rest[surface->surface->joints[joint]];
        const kt_soa_matrix world =
            pose ? kt_soa_add(&pose->world[self->block], 1, &pose->delta[self->block])
                 : kt_soa_splat(rest);
        slot->after = kt_soa_multiply_axes(&world, &bind);
        slot->stretch = kt_axes_stretch(slot->after.m);
        slot->bound = kt_splat(INFINITY);
    }
}

static size_t pose_morphs(const view *self) {
    const kt_moving_surface *surface = self->surface;
    const kt_node *node = &self->scan->pose.pair->prepared->rig->nodes[surface->surface->node];
    const kt_node_pose *pose =
        surface->weights_node == KT_NONE ? NULL : &self->scan->pose.nodes[surface->weights_node];
    size_t count = 0;
    for (uint32_t m = 0; m < surface->mesh->morph_count; m++) {
        kt_morph_pose morph = {.weight = kt_splat(m < node->weight_count ? node->weights[m] : 0)};
        if (pose && m < pose->weight_count) {
            const size_t at = m * pose->weights[0].stride + self->block * KT_LANES;
            morph.weight = kt_load(pose->weights[KT_BEFORE].floats + at);
            morph.change = kt_load(pose->weights[KT_AFTER].floats + at) - morph.weight;
        }
        self->scan->morphs[m] = morph;
        self->scan->used_morphs[count] = m;
        count += surface->mesh->morphs[m] &&
                 passes(self, kt_abs(morph.weight) + kt_abs(morph.change), kt_splat(0));
    }
    return count;
}

/* The vertices of one group follow the same slots. */
typedef struct group {
    const uint32_t *slots;
    size_t width;
    uint32_t moving_node; /* of the heaviest, or else any that moves them */
    kt_limit limit;       /* the lowest */
} group;

/* A blend lies between its parts, and each part has at least its least weight. */
KT_INLINE kt_lanes cluster_bound(const view *self, const group *members, size_t index) {
    const kt_vertex_tree *tree = self->surface->tree;
    kt_lanes moved = {0};
    kt_lanes changed = {0};
    for (size_t i = 0; i < self->morph_count; i++) {
        const uint32_t m = self->scan->used_morphs[i];
        const float reach = tree->morph_reach[index * self->surface->mesh->morph_count + m];
        moved += kt_abs(self->scan->morphs[m].weight) * reach;
        changed += kt_abs(self->scan->morphs[m].change) * reach;
    }
    kt_lanes sum = {0};
    kt_lanes most = {0};
    float left = 1;
    for (size_t i = 0; i < members->width; i++) {
        const kt_slot_pose *slot = &self->scan->slots[members->slots[i]];
        const float least = tree->least_weights[index * tree->width + i];
        kt_lanes bound = box_bound(slot, &tree->clusters[index].box);
        if (self->morph_count) {
            bound += (length_of(slot->axes) * moved + slot->stretch * changed) * SLACK;
        }
        sum += bound * least;
        most = kt_max(bound, most);
        left -= least;
    }
    return sum + most * (left > 0 ? left : 0);
}

/* Adds what morphing does to a vertex's shift. */
static void add_morphs(const view *self, const group *members, size_t vertex, kt_lanes *shift) {
    kt_lanes moved[3] = {0};
    kt_lanes changed[3] = {0};
    const kt_displacement *end = NULL;
    for (const kt_displacement *d = kt_displacements_of(self->surface->tree, vertex, &end);
         d != end; d++) {
        const kt_morph_pose *morph = &self->scan->morphs[d->target];
        __builtin_prefetch(end - d > 64 ? d + 64 : d);
        KT_UNROLL
        for (size_t r = 0; r < 3; r++) {
            moved[r] += morph->weight * d->shift[r];
            changed[r] += morph->change * d->shift[r];
        }
    }
    for (size_t i = 0; i < members->width; i++) {
        const kt_slot_pose *slot = &self->scan->slots[members->slots[i]];
        kt_lanes carried[3];
        kt_lanes added[3];
        kt_axes_apply(slot->delta.m, moved, carried);
        kt_axes_apply(slot->after.m, changed, added);
        for (size_t r = 0; r < 3; r++) {
            shift[r] += (carried[r] + added[r]) *
                        self->surface->tree->weights[vertex * self->surface->tree->width + i];
        }
    }
}

/* Where a vertex lies in its mesh, as morphed in one lane. */
static void place_vertex(const view *self, size_t vertex, size_t lane, float *place) {
    memcpy(place, self->surface->mesh->positions + 3 * vertex, 3 * sizeof *place);
    const kt_displacement *end = NULL;
    for (const kt_displacement *d = kt_displacements_of(self->surface->tree, vertex, &end);
         d != end; d++) {
        for (size_t c = 0; c < 3; c++) {
            place[c] += self->scan->morphs[d->target].weight[lane] * d->shift[c];
        }
    }
}

/* A vertex may move as far as its joints may, blended by its weights. */
static void note_vertex(const view *self, const group *members, size_t vertex, kt_lanes errors) {
    const kt_moving_surface *surface = self->surface;
    const float *weights = surface->tree->weights + vertex * surface->tree->width;
    kt_limit limit = {0};
    for (size_t i = 0; i < members->width; i++) {
        limit.stated += weights[i] * self->scan->slots[members->slots[i]].limit.stated;
        limit.held += weights[i] * self->scan->slots[members->slots[i]].limit.held;
    }
    note(self, members->moving_node, errors, limit.stated);
    if (!passes(self, errors, kt_splat(limit.held))) {
        return;
    }
    for (const uint32_t *slot = members->slots; slot != members->slots + members->width; slot++) {
        float *stray = blame(self, surface->nodes[*slot], KT_VIOLATION_POINT, errors / limit.held);
        if (stray) {
            float morphed[3];
            place_vertex(self, vertex, kt_top_lane(valid_of(self, errors)), morphed);
            kt_matrix_apply(&surface->surface->binds[surface->tree->slot_joints[*slot]], morphed,
                            stray);
        }
    }
    if (self->morph_count) {
        blame(self, surface->weights_node, KT_VIOLATION_MORPH, errors / limit.held);
    }
}

KT_INLINE void scan_vertex(const view *self, const group *members, size_t vertex, kt_lanes bar) {
    const float *weights = self->surface->tree->weights + vertex * self->surface->tree->width;
    kt_lanes shift[3] = {0};
    for (size_t i = 0; i < members->width; i++) {
        kt_lanes part[3];
        kt_soa_apply(&self->scan->slots[members->slots[i]].delta,
                     self->surface->mesh->positions + 3 * vertex, part);
        KT_UNROLL
        for (size_t r = 0; r < 3; r++) {
            shift[r] += part[r] * weights[i];
        }
    }
    if (self->morph_count) {
        add_morphs(self, members, vertex, shift);
    }
    const kt_lanes errors = length_of(shift);
    if (passes(self, errors, bar)) {
        note_vertex(self, members, vertex, errors);
    }
}

static void scan_group(const view *self, const kt_vertex_group *own) {
    const kt_vertex_tree *tree = self->surface->tree;
    const uint32_t root = own->root;
    group members = {own->slots, own->width, KT_NONE, {INFINITY, INFINITY}};
    kt_lanes sum = {0};
    kt_lanes most = {0};
    float left = 1;
    for (size_t i = 0; i < members.width; i++) {
        const kt_slot_pose *slot = &self->scan->slots[members.slots[i]];
        const float least = tree->least_weights[(size_t)root * tree->width + i];
        members.limit.stated =
            slot->limit.stated < members.limit.stated ? slot->limit.stated : members.limit.stated;
        members.limit.held =
            slot->limit.held < members.limit.held ? slot->limit.held : members.limit.held;
        members.moving_node = members.moving_node == KT_NONE
                                  ? self->surface->nodes[members.slots[i]]
                                  : members.moving_node;
        sum += slot->bound * least;
        most = kt_max(slot->bound, most);
        left -= least;
    }
    members.moving_node =
        members.moving_node == KT_NONE ? self->surface->weights_node : members.moving_node;
    if (members.moving_node == KT_NONE) {
        return;
    }
    kt_lanes bar = bar_for(self, members.moving_node, members.limit);
    const bool open = self->morph_count || passes(self, sum + most * (left > 0 ? left : 0), bar);
    const uint32_t end = open ? tree->clusters[root].next : root;
    for (uint32_t c = root; c < end;) {
        const kt_cluster *cluster = &tree->clusters[c];
        if (!passes(self, cluster_bound(self, &members, c), bar)) {
            c = cluster->next;
        } else if (++c == cluster->next) {
            for (uint32_t i = 0; i < cluster->count; i++) {
                scan_vertex(self, &members, tree->order[cluster->first + i], bar);
            }
            bar = bar_for(self, members.moving_node, members.limit);
        }
    }
}

static void scan_surface(view *self) {
    const kt_vertex_tree *tree = self->surface->tree;
    self->morph_count = pose_morphs(self);
    kt_slot_pose *slots = self->scan->slots;
    kt_lanes bar = kt_splat(INFINITY);
    for (uint32_t slot = 0; slot < tree->slot_count; slot++) {
        pose_slot(self, slot);
        bar = kt_min(bar_for(self, self->surface->nodes[slot], slots[slot].limit), bar);
    }
    bool any = false;
    for (uint32_t slot = 0; slot < tree->slot_count; slot++) {
        any |= slots[slot].open = passes(self, slots[slot].bound, bar);
    }
    for (uint32_t g = 0; any && g < tree->group_count; g++) {
        const kt_vertex_group *own = &tree->groups[g];
        bool open = false;
        for (size_t i = 0; i < own->width; i++) {
            open |= slots[own->slots[i]].open;
        }
        if (open) {
            scan_group(self, own);
        }
    }
}

void KT_KERNEL(kt_scan_block)(kt_scan *scan, size_t block, size_t count) {
    const kt_clip_pair *pair = scan->pose.pair;
    view self = {.scan = scan, .block = block, .valid = kt_first_lanes(count)};
    scan->errors = scan->shares = kt_splat(0);
    for (uint32_t n = 0; n < pair->node_count; n++) {
        scan_node(&self, n);
    }
    for (size_t s = 0; s < pair->surface_count; s++) {
        self.surface = &pair->surfaces[s];
        scan_surface(&self);
    }
}
