/* Builds a prefab in three steps: gather a draft of every node, from the file's own Transforms and
 * from its instances' sources; link the drafts by their file IDs; and lay them out depth first. */
#include "unity/prefab.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/table.h"
#include "unity/detect.h"

const kt_transform kt_no_transform = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

/* Where two IDs are equal, the first of these counts. */
typedef enum id_origin { ID_OWN, ID_STRIPPED, ID_DERIVED } id_origin;

/* A GameObject and its Transform both name their node. */
typedef struct kt_prefab_id {
    uint64_t id;
    uint32_t index; /* KT_NO_NODE for an object that has left the source of its instance */
    bool is_animator;
    uint8_t origin;
} kt_prefab_id;

typedef struct draft {
    kt_prefab_node node;     /* its parent is a draft */
    const kt_object *object; /* the Transform or the instance that it comes from */
    kt_transform *changed;   /* a copy of the source's transform, once an override needs one */
    uint32_t first_child;
    uint32_t last_child;
    uint32_t next_sibling;
    uint32_t place; /* in the prefab; KT_NO_NODE until it is laid out */
    bool linked;
    bool removed;
    bool renamed;
} draft;

/* Where the drafts and Animators that one object of the file brings begin. */
typedef struct offsets {
    uint32_t node;
    uint32_t animator;
} offsets;

typedef struct numbered {
    uint64_t id;
    const kt_object *object;
} numbered;

typedef struct builder {
    kt_arena *arena;
    kt_arena scratch;
    keytrim_error *error;
    const kt_objects *objects;
    const kt_prefab *const *sources;
    numbered *by_id;
    offsets *offsets; /* by object */
    draft *drafts;
    uint32_t draft_count;
    kt_prefab *prefab; /* its Animators and IDs name drafts until the nodes are laid out */
} builder;

static size_t line_of(const builder *b, const kt_object *object) {
    const char *text = b->objects->text.start;
    return kt_line_number(text, (size_t)(object->header - text));
}

static bool fail_missing(const builder *b, const kt_object *object, const char *what, uint64_t id) {
    return kt_fail(b->error, KEYTRIM_ERROR_INVALID,
                   "line %zu: this object's %s, file ID %" PRIu64 ", is not in the file",
                   line_of(b, object), what, id);
}

static const char *copy_name(builder *b, kt_yaml_span value) {
    const char *name = kt_value_string(value, &b->scratch);
    return name ? kt_copy_text(b->arena, name, strlen(name)) : NULL;
}

/* ---- File IDs */

static bool sort_objects(builder *b) {
    const size_t count = b->objects->count;
    for (size_t i = 0; i < count; i++) {
        b->by_id[i] = (numbered){b->objects->items[i].id, &b->objects->items[i]};
    }
    kt_sort_by_word(b->by_id, count, sizeof *b->by_id);
    for (size_t i = 1; i < count; i++) {
        const kt_object *pair[] = {b->by_id[i - 1].object, b->by_id[i].object};
        if (pair[0]->id == pair[1]->id) {
            const bool swapped = pair[0] > pair[1];
            return kt_fail(b->error, KEYTRIM_ERROR_INVALID,
                           "line %zu: this object has the same file ID as the one on line %zu",
                           line_of(b, pair[!swapped]), line_of(b, pair[swapped]));
        }
    }
    return true;
}

static const kt_object *find_object(const builder *b, uint64_t id, kt_object_kind kind) {
    const numbered *found =
        bsearch(&id, b->by_id, b->objects->count, sizeof *found, kt_compare_ids);
    return found && found->object->kind == kind ? found->object : NULL;
}

static int compare_ids_fully(const void *left, const void *right) {
    const kt_prefab_id *a = left;
    const kt_prefab_id *b = right;
    const uint64_t first = (uint64_t)a->origin << 33 | (uint64_t)a->index << 1 | a->is_animator;
    const uint64_t second = (uint64_t)b->origin << 33 | (uint64_t)b->index << 1 | b->is_animator;
    return a->id != b->id ? kt_compare_ids(a, b) : (first > second) - (first < second);
}

static const kt_prefab_id *find_id(const kt_prefab *prefab, uint64_t id) {
    return prefab->id_count
               ? bsearch(&id, prefab->ids, prefab->id_count, sizeof *prefab->ids, kt_compare_ids)
               : NULL;
}

static void add_id(builder *b, kt_prefab_id id) {
    b->prefab->ids[b->prefab->id_count++] = id;
}

static void sort_ids(kt_prefab *prefab) {
    qsort(prefab->ids, prefab->id_count, sizeof *prefab->ids, compare_ids_fully);
    size_t count = 0;
    for (size_t i = 0; i < prefab->id_count; i++) {
        if (!count || prefab->ids[count - 1].id != prefab->ids[i].id) {
            prefab->ids[count++] = prefab->ids[i];
        }
    }
    prefab->id_count = count;
}

/* One of a source's IDs, with its index in this file. */
static kt_prefab_id in_instance(kt_prefab_id id, offsets start) {
    id.index += id.is_animator ? start.animator : start.node;
    return id;
}

/* The part of an instance that `id` names in its source. If the source has no such part, that lies
 * in what could not be read of it, or else has been deleted. */
static kt_prefab_id find_in_instance(const builder *b, const kt_object *instance, uint64_t id,
                                     bool *known) {
    const size_t index = (size_t)(instance - b->objects->items);
    const kt_prefab *source = b->sources[index];
    const kt_prefab_id *found = find_id(source, id);
    const kt_prefab_id part = found ? *found : (kt_prefab_id){.index = source->first_unread};
    *known = found != NULL;
    return part.index == KT_NO_NODE ? part : in_instance(part, b->offsets[index]);
}

/* ---- Drafts */

static draft *add_draft(builder *b, const kt_object *object, kt_prefab_node node) {
    draft *added = &b->drafts[b->draft_count++];
    *added = (draft){.node = node, .object = object};
    added->first_child = added->last_child = added->next_sibling = added->place = KT_NO_NODE;
    return added;
}

static bool add_transform(builder *b, const kt_object *object) {
    const kt_object *owner = find_object(b, object->owner, KT_OBJECT_GAME_OBJECT);
    if (!owner) {
        return fail_missing(b, object, "GameObject", object->owner);
    }
    add_id(b, (kt_prefab_id){.id = object->id, .index = b->draft_count});
    add_id(b, (kt_prefab_id){.id = owner->id, .index = b->draft_count});
    const kt_prefab_node node = {
        .name = copy_name(b, owner->name),
        .transform = kt_copy(b->arena, &object->transform, 1, sizeof object->transform),
        .parent = KT_NO_NODE};
    (void)add_draft(b, object, node);
    return (node.name && node.transform) || kt_fail_memory(b->error);
}

static bool add_played(builder *b, kt_animator *animator, const kt_guid *guid) {
    if (!*guid->text) {
        return true;
    }
    const kt_played *next = animator->played;
    const kt_played played = {*guid, next, next ? next->length + 1 : 1};
    animator->played = kt_copy(b->arena, &played, 1, sizeof played);
    return animator->played || kt_fail_memory(b->error);
}

static kt_animator *add_animator(builder *b, kt_animator animator) {
    kt_animator *added = &b->prefab->animators[b->prefab->animator_count++];
    *added = animator;
    return added;
}

static bool add_own_animator(builder *b, const kt_object *object) {
    const uint32_t index = b->prefab->animator_count;
    add_id(b, (kt_prefab_id){.id = object->id, .index = index, .is_animator = true});
    kt_animator *animator = add_animator(b, (kt_animator){.node = KT_NO_NODE});
    bool fine = true;
    for (size_t i = 0; fine && i < object->count; i++) {
        fine = add_played(b, animator, &b->objects->played[object->first + i]);
    }
    return fine;
}

static bool own_transform(builder *b, draft *target) {
    if (!target->changed) {
        target->changed = kt_copy(b->arena, target->node.transform, 1, sizeof(kt_transform));
        target->node.transform = target->changed;
    }
    return target->changed || kt_fail_memory(b->error);
}

static bool set_number(builder *b, draft *target, const kt_override *change) {
    if (!own_transform(b, target)) {
        return false;
    }
    memcpy((char *)target->changed + change->offset, &change->number, sizeof change->number);
    target->changed->anchored |= change->offset >= offsetof(kt_transform, anchor_min);
    return true;
}

/* The one object that an instance of a model renames is its root. With more, there is no telling.
 */
static bool set_name(builder *b, draft *target, const kt_override *change, bool known) {
    const bool unsure = !known && (target->renamed || target->node.name);
    target->renamed = true;
    target->node.name = unsure ? NULL : copy_name(b, change->name);
    return unsure || target->node.name || kt_fail_memory(b->error);
}

static bool override_node(builder *b, uint32_t index, const kt_override *change, bool known) {
    draft *target = &b->drafts[index];
    switch (change->kind) {
    case KT_OVERRIDE_NUMBER:
        return !known || set_number(b, target, change);
    case KT_OVERRIDE_NAME:
        return set_name(b, target, change, known);
    case KT_OVERRIDE_CONTROLLER:
    case KT_OVERRIDE_CLIP:
        /* A model brings an Animator of its own. */
        return known || add_played(b, add_animator(b, (kt_animator){.node = index}), &change->guid);
    default:
        target->removed |= known && change->kind == KT_OVERRIDE_REMOVE;
        return true;
    }
}

static bool override_animator(builder *b, kt_animator *animator, const kt_override *change) {
    if (change->kind == KT_OVERRIDE_REMOVE) {
        animator->node = KT_NO_NODE;
    } else if (change->kind == KT_OVERRIDE_CONTROLLER) {
        animator->played = NULL;
    }
    return add_played(b, animator, &change->guid);
}

/* An instance may scale objects inside a model, and nothing says which. So all that it enlarges any
 * of them by goes to the model's root. Unity lists the overrides of one object together. */
static bool enlarge_unread(builder *b, const kt_object *instance, const kt_prefab *source,
                           offsets start) {
    const kt_override *changes = b->objects->overrides;
    double factor = 1;
    double largest = 1;
    for (size_t i = instance->first; i < instance->first + instance->count; i++) {
        const kt_override *change = &changes[i];
        if (i > instance->first && change->target != change[-1].target) {
            factor *= largest;
            largest = 1;
        }
        if (change->kind == KT_OVERRIDE_NUMBER && !find_id(source, change->target) &&
            change->offset - offsetof(kt_transform, scale) < sizeof kt_no_transform.scale) {
            largest = fmax(largest, fabsf(change->number));
        }
    }
    factor *= largest;
    for (uint32_t i = 0; factor > 1 && i < source->node_count; i++) {
        const kt_prefab_node *node = &source->nodes[i];
        draft *root = &b->drafts[start.node + i];
        if (node->unread && (node->parent == KT_NO_NODE || !source->nodes[node->parent].unread)) {
            if (!own_transform(b, root)) {
                return false;
            }
            for (int c = 0; c < 3; c++) {
                root->changed->scale[c] = (float)fmin(root->changed->scale[c] * factor, 1e9);
            }
        }
    }
    return true;
}

static bool add_instance(builder *b, const kt_object *instance, const kt_prefab *source,
                         offsets start) {
    for (uint32_t i = 0; i < source->node_count; i++) {
        draft *copy = add_draft(b, instance, source->nodes[i]);
        copy->node.parent += copy->node.parent == KT_NO_NODE ? 0 : start.node;
    }
    for (uint32_t i = 0; i < source->animator_count; i++) {
        add_animator(b, source->animators[i])->node += start.node;
    }
    for (size_t i = 0; i < source->id_count; i++) {
        kt_prefab_id id = in_instance(source->ids[i], start);
        id.id ^= instance->id; /* as Unity numbers an object that no file spells out */
        id.origin = ID_DERIVED;
        add_id(b, id);
    }
    bool fine = enlarge_unread(b, instance, source, start);
    for (size_t i = 0; fine && i < instance->count; i++) {
        const kt_override *change = &b->objects->overrides[instance->first + i];
        bool known = false;
        const kt_prefab_id part = find_in_instance(b, instance, change->target, &known);
        fine = part.index == KT_NO_NODE ||
               (part.is_animator ? override_animator(b, &b->prefab->animators[part.index], change)
                                 : override_node(b, part.index, change, known));
    }
    return fine;
}

static void add_stripped(builder *b, const kt_object *object) {
    const kt_object *instance = find_object(b, object->owner, KT_OBJECT_INSTANCE);
    bool known = false;
    kt_prefab_id id = instance ? find_in_instance(b, instance, object->source_id, &known)
                               : (kt_prefab_id){.index = KT_NO_NODE};
    id.id = object->id;
    id.origin = ID_STRIPPED;
    add_id(b, id);
}

static bool allocate(builder *b) {
    const kt_objects *objects = b->objects;
    size_t nodes = 0;
    size_t animators = 0;
    size_t ids = 2 * objects->count;
    for (size_t i = 0; i < objects->count; i++) {
        const kt_object *object = &objects->items[i];
        nodes += object->kind == KT_OBJECT_TRANSFORM;
        animators += object->kind == KT_OBJECT_ANIMATOR;
        if (object->kind == KT_OBJECT_INSTANCE) {
            nodes += b->sources[i]->node_count;
            animators += b->sources[i]->animator_count;
            animators += b->sources[i]->first_unread == KT_NO_NODE ? 0 : object->count;
            ids += b->sources[i]->id_count;
        }
        if (nodes > KT_PREFAB_NODES) {
            return kt_fail(b->error, KEYTRIM_ERROR_LIMIT,
                           "line %zu: more than %d objects, with those of nested prefabs",
                           line_of(b, object), KT_PREFAB_NODES);
        }
    }
    kt_prefab *prefab = b->prefab;
    b->by_id = kt_alloc(&b->scratch, objects->count, sizeof *b->by_id);
    b->offsets = kt_alloc(&b->scratch, objects->count, sizeof *b->offsets);
    b->drafts = kt_alloc(&b->scratch, nodes, sizeof *b->drafts);
    prefab->nodes = kt_alloc(b->arena, nodes, sizeof *prefab->nodes);
    prefab->animators = kt_alloc(b->arena, animators, sizeof *prefab->animators);
    prefab->ids = kt_alloc(b->arena, ids, sizeof *prefab->ids);
    return (b->by_id && b->offsets && b->drafts && prefab->nodes && prefab->animators &&
            prefab->ids) ||
           kt_fail_memory(b->error);
}

static bool gather(builder *b) {
    const kt_objects *objects = b->objects;
    bool fine = true;
    for (size_t i = 0; fine && i < objects->count; i++) {
        const kt_object *object = &objects->items[i];
        b->offsets[i] = (offsets){b->draft_count, b->prefab->animator_count};
        if (object->kind == KT_OBJECT_TRANSFORM) {
            fine = add_transform(b, object);
        } else if (object->kind == KT_OBJECT_ANIMATOR) {
            fine = add_own_animator(b, object);
        } else if (object->kind == KT_OBJECT_INSTANCE) {
            fine = add_instance(b, object, b->sources[i], b->offsets[i]);
        }
    }
    for (size_t i = 0; fine && i < objects->count; i++) {
        if (objects->items[i].kind == KT_OBJECT_STRIPPED) {
            add_stripped(b, &objects->items[i]);
        }
    }
    sort_ids(b->prefab);
    return fine;
}

/* ---- Linking */

static bool find_draft(const builder *b, const kt_object *object, const char *what, uint64_t id,
                       uint32_t *index) {
    const kt_prefab_id *found = find_id(b->prefab, id);
    if (!found || found->is_animator) {
        return fail_missing(b, object, what, id);
    }
    *index = found->index;
    return true;
}

static void link_to_parent(builder *b, uint32_t index) {
    draft *child = &b->drafts[index];
    if (!child->linked && child->node.parent != KT_NO_NODE) {
        draft *parent = &b->drafts[child->node.parent];
        const uint32_t last = parent->last_child;
        *(last == KT_NO_NODE ? &parent->first_child : &b->drafts[last].next_sibling) = index;
        parent->last_child = index;
        child->linked = true;
    }
}

static bool link_children(builder *b, const kt_object *object, uint32_t parent) {
    for (size_t i = 0; i < object->count; i++) {
        const uint64_t id = b->objects->children[object->first + i];
        uint32_t child = KT_NO_NODE;
        if (id && !find_draft(b, object, "child", id, &child)) {
            return false;
        }
        if (child != KT_NO_NODE && b->drafts[child].node.parent == parent) {
            link_to_parent(b, child);
        }
    }
    return true;
}

/* The order of siblings tells which of two with one name a path means. An instance's own come
 * first, then those of m_Children, and last what was added to an instance. */
static bool link(builder *b) {
    for (uint32_t i = 0; i < b->draft_count; i++) {
        draft *child = &b->drafts[i];
        link_to_parent(b, i);
        if (!child->linked && child->object->parent) {
            if (!find_draft(b, child->object, "parent", child->object->parent,
                            &child->node.parent)) {
                return false;
            }
            child->removed |= child->node.parent == KT_NO_NODE;
        }
    }
    bool fine = true;
    for (size_t i = 0; fine && i < b->objects->count; i++) {
        const kt_object *object = &b->objects->items[i];
        if (object->kind == KT_OBJECT_TRANSFORM) {
            fine = link_children(b, object, b->offsets[i].node);
        } else if (object->kind == KT_OBJECT_ANIMATOR) {
            kt_animator *animator = &b->prefab->animators[b->offsets[i].animator];
            fine = find_draft(b, object, "GameObject", object->owner, &animator->node);
        } else if (object->kind == KT_OBJECT_CAMERA) {
            const kt_prefab_id *owner = find_id(b->prefab, object->owner);
            if (owner && !owner->is_animator && owner->index != KT_NO_NODE) {
                b->drafts[owner->index].node.has_camera = true;
            }
        }
    }
    for (uint32_t i = 0; i < b->draft_count; i++) {
        link_to_parent(b, i);
    }
    return fine;
}

/* ---- Laying out */

static bool place(builder *b, draft *next) {
    kt_prefab *prefab = b->prefab;
    const draft *parent = next->linked ? &b->drafts[next->node.parent] : NULL;
    next->removed |= parent && parent->removed;
    next->linked = false;
    if (next->removed) {
        return true;
    }
    kt_prefab_node node = next->node;
    node.parent = parent ? parent->place : KT_NO_NODE;
    node.depth = 0;
    node.span = 1;
    node.has_animator = false;
    if (parent) {
        const kt_prefab_node *above = &prefab->nodes[node.parent];
        node.depth = (uint16_t)(above->depth + 1);
        node.unread = above->unread ? above->unread : node.unread;
    }
    if (node.unread && prefab->first_unread == KT_NO_NODE) {
        prefab->first_unread = prefab->node_count;
    }
    next->place = prefab->node_count++;
    prefab->nodes[next->place] = node;
    return node.depth < KT_PREFAB_DEPTH ||
           kt_fail(b->error, KEYTRIM_ERROR_LIMIT, "line %zu: a hierarchy is more than %d deep",
                   line_of(b, next->object), KT_PREFAB_DEPTH);
}

/* The draft after `index`, depth first, or KT_NO_NODE at the end of its tree. */
static uint32_t next_draft(const builder *b, uint32_t index) {
    if (b->drafts[index].first_child != KT_NO_NODE) {
        return b->drafts[index].first_child;
    }
    while (index != KT_NO_NODE && b->drafts[index].next_sibling == KT_NO_NODE) {
        index = b->drafts[index].node.parent;
    }
    return index == KT_NO_NODE ? index : b->drafts[index].next_sibling;
}

static bool lay_out(builder *b) {
    for (uint32_t root = 0; root < b->draft_count; root++) {
        uint32_t index = b->drafts[root].node.parent == KT_NO_NODE ? root : KT_NO_NODE;
        for (; index != KT_NO_NODE; index = next_draft(b, index)) {
            if (!place(b, &b->drafts[index])) {
                return false;
            }
        }
    }
    /* Placing a draft unlinks it, so one that is still linked lies below no root. */
    for (uint32_t i = 0; i < b->draft_count; i++) {
        if (b->drafts[i].linked) {
            return kt_fail(b->error, KEYTRIM_ERROR_INVALID,
                           "line %zu: this object's parents form a cycle",
                           line_of(b, b->drafts[i].object));
        }
    }
    return true;
}

static uint32_t place_of(const builder *b, uint32_t index) {
    return index == KT_NO_NODE ? index : b->drafts[index].place;
}

/* Makes the Animators and IDs name nodes, and drops those of what was removed. */
static bool renumber(builder *b) {
    kt_prefab *prefab = b->prefab;
    uint32_t *places = kt_alloc(&b->scratch, prefab->animator_count, sizeof *places);
    if (!places) {
        return kt_fail_memory(b->error);
    }
    uint32_t animators = 0;
    for (uint32_t i = 0; i < prefab->animator_count; i++) {
        kt_animator animator = prefab->animators[i];
        animator.node = place_of(b, animator.node);
        places[i] = animator.node == KT_NO_NODE ? KT_NO_NODE : animators;
        if (animator.node != KT_NO_NODE) {
            prefab->nodes[animator.node].has_animator = true;
            prefab->animators[animators++] = animator;
            prefab->cost += animator.played ? animator.played->length : 1;
        }
    }
    size_t ids = 0;
    for (size_t i = 0; i < prefab->id_count; i++) {
        kt_prefab_id id = prefab->ids[i];
        id.index = id.is_animator ? places[id.index] : place_of(b, id.index);
        prefab->ids[ids] = id;
        ids += id.index != KT_NO_NODE;
    }
    prefab->animator_count = animators;
    prefab->id_count = ids;
    prefab->cost += ids + prefab->node_count;
    return true;
}

/* ---- What follows from the whole hierarchy */

/* What a node hands down to its children, and what they hand up. */
typedef struct surroundings {
    float size[2];  /* of its rectangle; 0 for a plain Transform */
    bool stretched; /* it or a node above is scaled unevenly, so rotations change distances */
    uint64_t above; /* a hash of the scales from the root to here, and such rotations */
    uint64_t below; /* a hash of its children */
} surroundings;

static void anchor(kt_prefab_node *node, const kt_transform *parent, const float *parent_size,
                   float *size) {
    const kt_transform *own = node->transform;
    memcpy(node->position, own->position, sizeof node->position);
    for (int c = 0; c < 2; c++) {
        const float spread = own->anchor_max[c] - own->anchor_min[c];
        const float share = own->anchor_min[c] + spread * own->pivot[c] - parent->pivot[c];
        size[c] = own->size_delta[c] + parent_size[c] * spread;
        if (own->anchored) {
            node->position[c] = own->anchored_position[c] + parent_size[c] * share;
        }
    }
}

static void hash_above(const kt_transform *own, const surroundings *parent, surroundings *self) {
    const float *scale = own->scale;
    const bool even = scale[0] == scale[1] && scale[1] == scale[2];
    self->stretched = parent->stretched || !even;
    self->above = parent->above;
    if (parent->stretched) {
        self->above = kt_hash(self->above, own->rotation, sizeof own->rotation);
    }
    if (!even || scale[0] != 1) {
        self->above = kt_hash(self->above, scale, sizeof own->scale);
    }
}

static uint64_t traits_of(const kt_prefab_node *node) {
    return (node->unread ? 1U : 0U) | (node->has_camera ? 2U : 0U);
}

static uint64_t hash_node(const kt_prefab_node *node, uint64_t below) {
    uint64_t hash = kt_hash_word(below, traits_of(node));
    hash = node->name ? kt_hash(hash, node->name, strlen(node->name)) : hash;
    hash = kt_hash(hash, node->position, sizeof node->position);
    hash = kt_hash(hash, node->transform->rotation, sizeof node->transform->rotation);
    return kt_hash(hash, node->transform->scale, sizeof node->transform->scale);
}

static bool derive(builder *b) {
    static const surroundings outside = {0};
    kt_prefab_node *nodes = b->prefab->nodes;
    surroundings *all = kt_alloc_zeroed(&b->scratch, b->prefab->node_count, sizeof *all);
    if (!all) {
        return kt_fail_memory(b->error);
    }
    for (uint32_t i = 0; i < b->prefab->node_count; i++) {
        kt_prefab_node *node = &nodes[i];
        const bool root = node->parent == KT_NO_NODE;
        const surroundings *parent = root ? &outside : &all[node->parent];
        anchor(node, root ? &kt_no_transform : nodes[node->parent].transform, parent->size,
               all[i].size);
        hash_above(node->transform, parent, &all[i]);
        if (!isfinite(node->position[0]) || !isfinite(node->position[1])) {
            return kt_fail(b->error, KEYTRIM_ERROR_INVALID,
                           "the anchors of \"%s\" put it at no finite place",
                           node->name ? node->name : "");
        }
    }
    for (uint32_t i = b->prefab->node_count; i--;) {
        kt_prefab_node *node = &nodes[i];
        node->rig_hash = kt_hash_word(kt_hash_word(all[i].below, traits_of(node)), all[i].above);
        if (node->parent != KT_NO_NODE) {
            nodes[node->parent].span += node->span;
            uint64_t *siblings = &all[node->parent].below;
            *siblings = kt_hash_word(*siblings, hash_node(node, all[i].below));
        }
    }
    return true;
}

bool kt_prefab_build(kt_arena *arena, const kt_objects *objects, const kt_prefab *const *sources,
                     kt_prefab *prefab, keytrim_error *error) {
    *prefab = (kt_prefab){.first_unread = KT_NO_NODE};
    builder b = {.arena = arena,
                 .scratch = kt_arena_make(&arena->allocator),
                 .error = error,
                 .objects = objects,
                 .sources = sources,
                 .prefab = prefab};
    const bool built = allocate(&b) && sort_objects(&b) && gather(&b) && link(&b) && lay_out(&b) &&
                       renumber(&b) && derive(&b);
    kt_arena_clear(&b.scratch);
    return built;
}

bool kt_prefab_unread(kt_arena *arena, const char *unread, kt_prefab *prefab) {
    const kt_prefab_node node = {
        .transform = &kt_no_transform, .unread = unread, .parent = KT_NO_NODE, .span = 1};
    *prefab = (kt_prefab){.nodes = kt_copy(arena, &node, 1, sizeof node),
                          .node_count = 1,
                          .first_unread = 0,
                          .cost = 1};
    return prefab->nodes != NULL;
}
