#include "anim/scan.h"

#include "anim/matrix.h"

/* Bounds are computed in floats, and must stay bounds. */
#define SLACK 1.0001F

typedef struct view {
    kt_scan *scan;
    size_t block;
    kt_mask valid;
    const kt_cast_surface *surface;
    size_t morph_count; /* in use */
} view;

KT_INLINE kt_lanes length_of(const kt_lanes *v) {
    return kt_sqrt(kt_dot3(v, v));
}

KT_INLINE bool passes(const view *self, kt_lanes errors, kt_lanes bar) {
    return kt_any(kt_above(errors, bar) & self->valid);
}

/* The error up to which a point of this actor teaches nothing. */
KT_INLINE kt_lanes bar_for(const view *self, uint32_t actor, float limit) {
    const kt_scan *scan = self->scan;
    if (scan->actor_peaks) {
        return actor == KT_NO_ACTOR
                   ? scan->errors
                   : kt_min(scan->errors, kt_splat((float)scan->actor_peaks[actor].error));
    }
    return kt_splat(scan->find_peak && scan->peak.error < limit ? (float)scan->peak.error : limit);
}

static void raise_peak(kt_peak *peak, kt_lanes errors, kt_lanes times, uint32_t node) {
    const size_t lane = kt_top_lane(errors);
    if (errors[lane] > peak->error) {
        *peak = (kt_peak){errors[lane], times[lane], node};
    }
}

static void note(const view *self, uint32_t actor, uint32_t node, kt_lanes errors) {
    kt_scan *scan = self->scan;
    errors = kt_select(self->valid, errors, kt_splat(0));
    scan->errors = kt_max(errors, scan->errors);
    raise_peak(&scan->peak, errors, scan->times, node);
    if (scan->actor_peaks && actor != KT_NO_ACTOR) {
        raise_peak(&scan->actor_peaks[actor], errors, scan->times, node);
    }
}

static void blame(const view *self, kt_lanes *excess, uint32_t actor, kt_lanes ratio) {
    if (actor != KT_NO_ACTOR) {
        excess[actor] = kt_max(kt_select(self->valid, ratio, kt_splat(0)), excess[actor]);
        self->scan->exceeded = true;
    }
}

static void scan_weights(const view *self, uint32_t a) {
    kt_scan *scan = self->scan;
    const kt_actor_pose *pose = &scan->pose.actors[a];
    kt_lanes most = {0};
    for (size_t m = 0; m < pose->weight_count; m++) {
        const size_t at = m * pose->weights[0].stride + self->block * KT_LANES;
        most = kt_max(kt_abs(kt_load(pose->weights[KT_AFTER].floats + at) -
                             kt_load(pose->weights[KT_BEFORE].floats + at)),
                      most);
    }
    most = kt_select(self->valid, most, kt_splat(0));
    const float error = most[kt_top_lane(most)];
    scan->weight_error = error > scan->weight_error ? error : scan->weight_error;
    if (error > 0.9999F * KT_WEIGHT_TOLERANCE && isfinite(scan->limits[a])) {
        blame(self, scan->morph_excess, a, most * (float)(1.0002 / KT_WEIGHT_TOLERANCE));
    }
}

static void scan_actor(const view *self, uint32_t a) {
    kt_scan *scan = self->scan;
    const kt_actor *actor = &scan->pose.cast->actors[a];
    const kt_lanes *gap = scan->pose.actors[a].gap[self->block].m;
    kt_lanes most = kt_dot3(gap + 9, gap + 9);
    for (size_t axis = 0; axis < 3; axis++) {
        kt_lanes shift[3];
        for (size_t r = 0; r < 3; r++) {
            shift[r] = gap[9 + r] + gap[3 * axis + r] * actor->shell[axis];
        }
        most = kt_max(kt_dot3(shift, shift), most);
    }
    const kt_lanes errors = kt_sqrt(most);
    if (passes(self, errors, bar_for(self, a, scan->limits[a]))) {
        note(self, a, actor->node, errors);
        if (passes(self, errors, kt_splat(scan->limits[a]))) {
            blame(self, scan->excess, a, errors / scan->limits[a]);
        }
    }
    if (scan->pose.actors[a].weight_count) {
        scan_weights(self, a);
    }
}

/* A bound on how far one slot moves anything in a box. With e the shift at the center and A d the
 * rest, |e + A d|^2 = |e|^2 + 2 e.Ad + |Ad|^2, and only the last and smallest term is loose. */
KT_INLINE kt_lanes box_bound(const kt_slot_pose *slot, const kt_box *box) {
    kt_lanes shift[3];
    kt_frames_apply(&slot->gap, box->center, shift);
    kt_lanes along = {0};
    kt_lanes across = {0};
    KT_UNROLL
    for (size_t axis = 0; axis < 3; axis++) {
        along += kt_abs(kt_dot3(shift, slot->gap.m + 3 * axis)) * box->half[axis];
        across += slot->axes[axis] * box->half[axis];
    }
    return kt_sqrt(kt_dot3(shift, shift) + 2.0F * along + across * across) * SLACK;
}

static kt_lanes stretch_of(const kt_lanes *axes) {
    const kt_lanes xy = kt_abs(kt_dot3(axes, axes + 3));
    const kt_lanes xz = kt_abs(kt_dot3(axes, axes + 6));
    const kt_lanes yz = kt_abs(kt_dot3(axes + 3, axes + 6));
    const kt_lanes most =
        kt_max(kt_dot3(axes, axes) + xy + xz, kt_dot3(axes + 3, axes + 3) + xy + yz);
    return kt_sqrt(kt_max(most, kt_dot3(axes + 6, axes + 6) + xz + yz));
}

static void pose_slot(const view *self, uint32_t index) {
    const kt_scan *scan = self->scan;
    const kt_cast_surface *surface = self->surface;
    const uint32_t joint = surface->body->slot_joints[index];
    const uint32_t actor = surface->actors[index];
    const kt_actor_pose *pose = actor == KT_NO_ACTOR ? NULL : &scan->pose.actors[actor];
    const kt_frames bind = kt_frames_of(&surface->surface->binds[joint]);
    kt_slot_pose *slot = &scan->slots[index];
    slot->gap = pose ? kt_frames_multiply(&pose->gap[self->block], &bind) : (kt_frames){0};
    slot->limit = scan->limits[pose ? actor : scan->pose.cast->actor_count];
    for (size_t axis = 0; axis < 3; axis++) {
        slot->axes[axis] = length_of(slot->gap.m + 3 * axis);
    }
    slot->bound = box_bound(slot, &surface->body->slot_boxes[index]);
    if (self->morph_count) {
        const kt_matrix *rest =
            &scan->pose.cast->stage->hierarchy.rest[surface->surface->joints[joint]];
        const kt_frames world =
            pose ? kt_frames_add(&pose->world[self->block], 1, &pose->gap[self->block])
                 : kt_frames_of(rest);
        slot->after = kt_frames_carry(&world, &bind);
        slot->stretch = stretch_of(slot->after.m);
        slot->bound = kt_splat(INFINITY);
    }
}

static size_t pose_morphs(const view *self) {
    const kt_cast_surface *surface = self->surface;
    const kt_node *node = &self->scan->pose.cast->stage->rig->nodes[surface->surface->node];
    const kt_actor_pose *pose =
        surface->morpher == KT_NO_ACTOR ? NULL : &self->scan->pose.actors[surface->morpher];
    size_t count = 0;
    for (uint32_t m = 0; m < surface->mesh->morph_count; m++) {
        kt_morph_pose morph = {.target = m,
                               .weight = kt_splat(m < node->weight_count ? node->weights[m] : 0)};
        if (pose && m < pose->weight_count) {
            const size_t at = m * pose->weights[0].stride + self->block * KT_LANES;
            morph.weight = kt_load(pose->weights[KT_BEFORE].floats + at);
            morph.change = kt_load(pose->weights[KT_AFTER].floats + at) - morph.weight;
        }
        if (surface->mesh->morphs[m] &&
            passes(self, kt_abs(morph.weight) + kt_abs(morph.change), kt_splat(0))) {
            self->scan->morphs[count++] = morph;
        }
    }
    return count;
}

/* The vertices of one group follow the same slots. */
typedef struct group {
    const uint32_t *slots;
    size_t width;
    uint32_t actor; /* of the heaviest */
    float limit;    /* the lowest */
} group;

/* A blend lies between its parts, and each part has at least its least weight. */
KT_INLINE kt_lanes cluster_bound(const view *self, const group *members, size_t index) {
    const kt_body *body = self->surface->body;
    kt_lanes moved = {0};
    kt_lanes changed = {0};
    for (const kt_morph_pose *morph = self->scan->morphs;
         morph != self->scan->morphs + self->morph_count; morph++) {
        const float reach =
            body->morph_reach[index * self->surface->mesh->morph_count + morph->target];
        moved += kt_abs(morph->weight) * reach;
        changed += kt_abs(morph->change) * reach;
    }
    kt_lanes sum = {0};
    kt_lanes most = {0};
    float left = 1;
    for (size_t i = 0; i < members->width; i++) {
        const kt_slot_pose *slot = &self->scan->slots[members->slots[i]];
        const float least = body->least_weights[index * body->width + i];
        kt_lanes bound = box_bound(slot, &body->clusters[index].box);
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
    for (const kt_morph_pose *morph = self->scan->morphs;
         morph != self->scan->morphs + self->morph_count; morph++) {
        const float *displacement = self->surface->mesh->morphs[morph->target] + 3 * vertex;
        KT_UNROLL
        for (size_t r = 0; r < 3; r++) {
            moved[r] += morph->weight * displacement[r];
            changed[r] += morph->change * displacement[r];
        }
    }
    for (size_t i = 0; i < members->width; i++) {
        const kt_slot_pose *slot = &self->scan->slots[members->slots[i]];
        kt_lanes carried[3];
        kt_lanes added[3];
        kt_axes_apply(slot->gap.m, moved, carried);
        kt_axes_apply(slot->after.m, changed, added);
        for (size_t r = 0; r < 3; r++) {
            shift[r] += (carried[r] + added[r]) *
                        self->surface->body->weights[vertex * self->surface->body->width + i];
        }
    }
}

/* A vertex may move as far as its joints may, blended by its weights. */
static void note_vertex(const view *self, const group *members, const float *weights,
                        kt_lanes errors) {
    const kt_cast_surface *surface = self->surface;
    note(self, members->actor,
         surface->surface->joints[surface->body->slot_joints[members->slots[0]]], errors);
    float limit = 0;
    for (size_t i = 0; i < members->width; i++) {
        limit += weights[i] * self->scan->slots[members->slots[i]].limit;
    }
    if (!passes(self, errors, kt_splat(limit))) {
        return;
    }
    for (size_t i = 0; i < members->width; i++) {
        blame(self, self->scan->excess, surface->actors[members->slots[i]], errors / limit);
    }
    if (self->morph_count) {
        blame(self, self->scan->morph_excess, surface->morpher, errors / limit);
    }
}

KT_INLINE void scan_vertex(const view *self, const group *members, size_t vertex, kt_lanes bar) {
    const float *weights = self->surface->body->weights + vertex * self->surface->body->width;
    kt_lanes shift[3] = {0};
    for (size_t i = 0; i < members->width; i++) {
        kt_lanes part[3];
        kt_frames_apply(&self->scan->slots[members->slots[i]].gap,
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
        note_vertex(self, members, weights, errors);
    }
}

static void scan_group(const view *self, uint32_t root) {
    const kt_body *body = self->surface->body;
    const size_t first = (size_t)body->order[body->clusters[root].first] * body->width;
    group members = {body->slots + first, 0, self->surface->actors[body->slots[first]], INFINITY};
    kt_lanes most = {0};
    for (; members.width < body->width && body->weights[first + members.width] > 0;
         members.width++) {
        const kt_slot_pose *slot = &self->scan->slots[members.slots[members.width]];
        members.limit = slot->limit < members.limit ? slot->limit : members.limit;
        most = kt_max(slot->bound, most);
    }
    kt_lanes bar = bar_for(self, members.actor, members.limit);
    const uint32_t end = passes(self, most, bar) ? body->clusters[root].next : root;
    for (uint32_t c = root; c < end;) {
        const kt_cluster *cluster = &body->clusters[c];
        if (!passes(self, cluster_bound(self, &members, c), bar)) {
            c = cluster->next;
        } else if (++c == cluster->next) {
            for (uint32_t i = 0; i < cluster->count; i++) {
                scan_vertex(self, &members, body->order[cluster->first + i], bar);
            }
            bar = bar_for(self, members.actor, members.limit);
        }
    }
}

static void scan_surface(view *self) {
    const kt_body *body = self->surface->body;
    self->morph_count = pose_morphs(self);
    kt_lanes most = {0};
    kt_lanes bar = kt_splat(INFINITY);
    for (uint32_t slot = 0; slot < body->slot_count; slot++) {
        pose_slot(self, slot);
        most = kt_max(self->scan->slots[slot].bound, most);
        bar =
            kt_min(bar_for(self, self->surface->actors[slot], self->scan->slots[slot].limit), bar);
    }
    const uint32_t end = passes(self, most, bar) ? body->cluster_count : 0;
    for (uint32_t root = 0; root < end; root = body->clusters[root].next) {
        scan_group(self, root);
    }
}

void KT_KERNEL(kt_scan_block)(kt_scan *scan, size_t block, size_t count) {
    const kt_cast *cast = scan->pose.cast;
    view self = {.scan = scan, .block = block, .valid = kt_first_lanes(count)};
    scan->errors = kt_splat(0);
    for (uint32_t a = 0; a < cast->actor_count; a++) {
        scan_actor(&self, a);
    }
    for (size_t s = 0; s < cast->surface_count; s++) {
        self.surface = &cast->surfaces[s];
        scan_surface(&self);
    }
}
