/* Builds a prefab in three steps: gather a draft of every node, from the file's own Transforms and
 * from its instances' sources; link the drafts by their file IDs; and lay them out depth first. */
#include "unity/prefab.h"

#include <inttypes.h>
#include <math.h>

#include "base/hash.h"
#include "base/table.h"
#include "unity/detect.h"

static const kt_transform no_transform = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

/* What a file ID names: one of a node's KT_PLAYERS, the node itself, or neither. A GameObject and
 * its Transform both name their node. */
enum { WHOLE_NODE = KT_PLAYERS, NOTHING };

typedef struct kt_prefab_id {
    uint64_t id;
    uint32_t node; /* KT_NO_NODE for an object that has left the source of its instance */
    uint32_t part;
} kt_prefab_id;

/* One of the file's own objects. */
typedef struct own_id {
    kt_prefab_id names;
    const kt_object *object;
    uint32_t first; /* of the drafts that it brings */
} own_id;

typedef struct draft {
    kt_prefab_node node;     /* its parent is a draft */
    const kt_object *object; /* the Transform or the instance that it comes from */
    kt_transform *changed;   /* a copy of the source's transform, once an override needs one */
    struct draft *last_child;
    struct draft *next; /* the sibling before it; later, the draft to lay out after it */
    uint32_t place;     /* in the prefab; KT_NO_NODE until it is laid out */
    bool linked;
    bool removed;
    bool lost[KT_PLAYERS]; /* an override removed the one that its source has */
    bool is_model;         /* it stands for all the objects in one */
    bool renamed;
    /* What it hands down to its children: */
    float size[2];  /* of its rectangle; 0 for a plain Transform */
    bool stretched; /* it or a node above is scaled unevenly, so rotations change distances */
} draft;

typedef struct builder {
    kt_arena *arena;
    kt_arena *scratch;
    const kt_objects *objects;
    own_id *own;                   /* sorted */
    KT_LIST(kt_prefab_id) derived; /* for the objects in instances */
    KT_LIST(draft) drafts;
    draft outside; /* the parent of the roots */
    kt_prefab prefab;
} builder;

/* ---- File IDs */

_Noreturn static void refuse_missing(const builder *b, const kt_object *object, const char *what,
                                     uint64_t id) {
    kt_yaml_refuse(&b->objects->yaml, KEYTRIM_ERROR_INVALID, object->header,
                   "this object's %s, file ID %" PRIu64 ", is not in the file", what, id);
}

static void sort_own(builder *b) {
    const size_t count = b->objects->all.count;
    b->own = kt_alloc(b->scratch, count, sizeof *b->own);
    for (size_t i = 0; i < count; i++) {
        const kt_object *object = &b->objects->all.items[i];
        b->own[i] = (own_id){{object->id, KT_NO_NODE, NOTHING}, object, 0};
    }
    kt_sort_by_word(b->own, count, sizeof *b->own);
    for (size_t i = 1; i < count; i++) {
        const char *pair[] = {b->own[i - 1].object->header, b->own[i].object->header};
        if (b->own[i - 1].names.id == b->own[i].names.id) {
            kt_yaml_refuse(&b->objects->yaml, KEYTRIM_ERROR_INVALID, pair[pair[0] < pair[1]],
                           "this object has the same file ID as the one on line %zu",
                           kt_line_number(b->objects->yaml.text.start, pair[pair[0] > pair[1]]));
        }
    }
}

static own_id *find_own(const builder *b, uint64_t id) {
    return bsearch(&id, b->own, b->objects->all.count, sizeof *b->own, kt_order_uint64s);
}

static const kt_prefab_id *find_id(const kt_prefab_id *ids, size_t count, uint64_t id) {
    return count ? bsearch(&id, ids, count, sizeof *ids, kt_order_uint64s) : NULL;
}

/* A source's IDs are distinct, so only those of two instances can be equal. The first counts. */
static int order_ids(const void *left, const void *right) {
    const kt_prefab_id *a = left;
    const kt_prefab_id *b = right;
    return a->id != b->id ? KT_ORDER(a->id, b->id) : KT_ORDER(a->node, b->node);
}

static size_t sort_ids(kt_prefab_id *ids, size_t count) {
    size_t distinct = 0;
    if (count) {
        qsort(ids, count, sizeof *ids, order_ids);
    }
    for (size_t i = 0; i < count; i++) {
        if (!distinct || ids[distinct - 1].id != ids[i].id) {
            ids[distinct++] = ids[i];
        }
    }
    return distinct;
}

/* The node that `object` refers to. Unless `what` names the reference, it need not be there. */
static uint32_t find_node(const builder *b, const kt_object *object, const char *what,
                          uint64_t id) {
    const own_id *own = find_own(b, id);
    const kt_prefab_id *found = own ? &own->names : find_id(b->derived.items, b->derived.count, id);
    const bool is_node = found && found->part == WHOLE_NODE;
    if (!is_node && what) {
        refuse_missing(b, object, what, id);
    }
    return is_node ? found->node : KT_NO_NODE;
}

/* The part of an instance that `id` names in its source. If the source has no such part, that lies
 * in what could not be read of it, or else has been deleted. */
static kt_prefab_id find_in_instance(const own_id *instance, uint64_t id, bool *known) {
    const kt_prefab *source = instance->object->prefab;
    const kt_prefab_id *found = find_id(source->ids, source->id_count, id);
    kt_prefab_id part = found ? *found : (kt_prefab_id){id, source->first_unread, WHOLE_NODE};
    part.node += part.node == KT_NO_NODE ? 0 : instance->first;
    *known = found != NULL;
    return part;
}

/* ---- Drafts */

static draft *add_draft(builder *b, const kt_object *object, kt_prefab_node node) {
    if (b->drafts.count == KT_PREFAB_NODES) {
        kt_yaml_refuse(&b->objects->yaml, KEYTRIM_ERROR_LIMIT, object->header,
                       "more than %d objects, with those of nested prefabs", KT_PREFAB_NODES);
    }
    kt_push(b->scratch, &b->drafts, (draft){.node = node, .object = object, .place = KT_NO_NODE});
    return &b->drafts.items[b->drafts.count - 1];
}

static const char *copy_name(const builder *b, kt_yaml_span value) {
    return kt_copy_string(b->arena, kt_value_string(value, b->scratch));
}

static void add_transform(builder *b, own_id *own) {
    const kt_object *object = own->object;
    own_id *owner = find_own(b, object->owner);
    if (!owner || owner->object->kind != KT_OBJECT_GAME_OBJECT) {
        refuse_missing(b, object, "GameObject", object->owner);
    }
    own->names.node = owner->names.node = own->first;
    own->names.part = owner->names.part = WHOLE_NODE;
    const kt_prefab_node node = {
        .name = copy_name(b, owner->object->name),
        .transform = kt_copy(b->arena, &object->transform, 1, sizeof object->transform),
        .parent = KT_NO_NODE};
    (void)add_draft(b, object, node);
}

static void add_played(const builder *b, const kt_played **list, const kt_guid *guid) {
    const kt_played played = {*guid, *list, *list ? (*list)->length + 1 : 1};
    *list = kt_copy(b->arena, &played, 1, sizeof played);
}

static kt_transform *own_transform(const builder *b, draft *target) {
    if (!target->changed) {
        target->changed = kt_copy(b->arena, target->node.transform, 1, sizeof(kt_transform));
        target->node.transform = target->changed;
    }
    return target->changed;
}

/* Unless the part is `known`, it lies somewhere in the model that `target` stands for. */
static void override(const builder *b, draft *target, uint32_t part, const kt_override *change,
                     bool known) {
    const bool plays = change->kind == KT_OVERRIDE_CONTROLLER || change->kind == KT_OVERRIDE_CLIP;
    if (part != WHOLE_NODE) {
        /* A model may hold many, whose lists are one. */
        if (!target->is_model &&
            (change->kind == KT_OVERRIDE_REMOVE || change->kind == KT_OVERRIDE_CONTROLLER)) {
            target->node.played[part] = NULL;
            target->lost[part] |= change->kind == KT_OVERRIDE_REMOVE;
        }
        if (plays && !target->lost[part]) {
            add_played(b, &target->node.played[part], &change->guid);
        }
    } else if (plays && !known) {
        /* A model brings an Animator of its own. */
        add_played(b, target->node.played, &change->guid);
    } else if (change->kind == KT_OVERRIDE_NAME) {
        /* The one object that an instance of a model renames is its root. With more, there is no
         * telling. */
        const bool unsure = !known && (target->renamed || target->node.name);
        target->node.name = unsure ? NULL : copy_name(b, change->name);
        target->renamed = true;
    } else if (change->kind == KT_OVERRIDE_NUMBER && known) {
        kt_transform *changed = own_transform(b, target);
        memcpy((char *)changed + change->offset, &change->number, sizeof change->number);
        changed->anchored |= change->offset >= offsetof(kt_transform, anchor_min);
    } else {
        target->removed |= known && change->kind == KT_OVERRIDE_REMOVE;
    }
}

/* An instance may scale objects inside a model, and nothing says which. So all that it enlarges any
 * of them by goes to the model's root. Unity lists the overrides of one object together. */
static double unread_enlargement(const kt_object *instance) {
    const kt_prefab *source = instance->prefab;
    double factor = 1;
    double largest = 1;
    for (size_t i = 0; i < instance->overrides.count; i++) {
        const kt_override *change = &instance->overrides.items[i];
        if (i && change->target != change[-1].target) {
            factor *= largest;
            largest = 1;
        }
        if (change->kind == KT_OVERRIDE_NUMBER &&
            change->offset - offsetof(kt_transform, scale) < sizeof no_transform.scale &&
            !find_id(source->ids, source->id_count, change->target)) {
            largest = fmax(largest, fabsf(change->number));
        }
    }
    return factor * largest;
}

static void add_instance(builder *b, const own_id *own) {
    const kt_object *instance = own->object;
    const kt_prefab *source = instance->prefab;
    const double factor = unread_enlargement(instance);
    for (uint32_t i = 0; i < source->node_count; i++) {
        const uint32_t parent = source->nodes[i].parent;
        draft *copy = add_draft(b, instance, source->nodes[i]);
        copy->node.parent += parent == KT_NO_NODE ? 0 : own->first;
        copy->is_model =
            copy->node.unread && (parent == KT_NO_NODE || !source->nodes[parent].unread);
        for (int c = 0; copy->is_model && factor > 1 && c < 3; c++) {
            float *scale = own_transform(b, copy)->scale;
            scale[c] = (float)fmin(scale[c] * factor, 1e9);
        }
    }
    for (size_t i = 0; i < source->id_count; i++) {
        /* This is how Unity numbers an object that no file spells out. */
        const kt_prefab_id *id = &source->ids[i];
        kt_push(b->scratch, &b->derived,
                (kt_prefab_id){id->id ^ instance->id, id->node + own->first, id->part});
    }
    for (size_t i = 0; i < instance->overrides.count; i++) {
        const kt_override *change = &instance->overrides.items[i];
        bool known = false;
        const kt_prefab_id found = find_in_instance(own, change->target, &known);
        if (found.node != KT_NO_NODE) {
            override(b, &b->drafts.items[found.node], found.part, change, known);
        }
    }
}

static void gather(builder *b) {
    for (size_t i = 0; i < b->objects->all.count; i++) {
        own_id *own = find_own(b, b->objects->all.items[i].id);
        own->first = (uint32_t)b->drafts.count;
        if (own->object->kind == KT_OBJECT_TRANSFORM) {
            add_transform(b, own);
        } else if (own->object->kind == KT_OBJECT_INSTANCE) {
            add_instance(b, own);
        }
    }
    b->derived.count = sort_ids(b->derived.items, b->derived.count);
    for (own_id *own = b->own; own != b->own + b->objects->all.count; own++) {
        if (own->object->kind == KT_OBJECT_STRIPPED) {
            const own_id *instance = find_own(b, own->object->owner);
            own->names.part = WHOLE_NODE;
            if (instance && instance->object->kind == KT_OBJECT_INSTANCE) {
                own->names = find_in_instance(instance, own->object->source_id, &(bool){false});
                own->names.id = own->object->id;
            }
        }
    }
}

/* ---- Linking */

static draft *parent_of(builder *b, const draft *child) {
    return child->node.parent == KT_NO_NODE ? &b->outside : &b->drafts.items[child->node.parent];
}

static void link_to_parent(builder *b, draft *child) {
    if (!child->linked) {
        draft *parent = parent_of(b, child);
        child->next = parent->last_child;
        child->linked = true;
        parent->last_child = child;
    }
}

static void link_object(builder *b, own_id *own) {
    const kt_object *object = own->object;
    for (size_t i = 0; object->kind == KT_OBJECT_TRANSFORM && i < object->children.count; i++) {
        const uint64_t id = object->children.items[i];
        const uint32_t child = find_node(b, object, id ? "child" : NULL, id);
        if (child != KT_NO_NODE && b->drafts.items[child].node.parent == own->first) {
            link_to_parent(b, &b->drafts.items[child]);
        }
    }
    const bool plays = object->kind <= KT_OBJECT_ANIMATION;
    const uint32_t owner = plays || object->kind == KT_OBJECT_CAMERA
                               ? find_node(b, object, plays ? "GameObject" : NULL, object->owner)
                               : KT_NO_NODE;
    if (owner != KT_NO_NODE && plays) {
        const kt_played **played = &b->drafts.items[owner].node.played[object->kind];
        own->names = (kt_prefab_id){object->id, owner, object->kind};
        add_played(b, played, &(kt_guid){0});
        for (size_t i = 0; i < object->overrides.count; i++) {
            add_played(b, played, &object->overrides.items[i].guid);
        }
    } else if (owner != KT_NO_NODE) {
        b->drafts.items[owner].node.has_camera = true;
    }
}

/* The order of siblings tells which of two with one name a path means. An instance's own come
 * first, then those of m_Children, and last what was added to an instance. */
static void link(builder *b) {
    for (size_t i = 0; i < b->drafts.count; i++) {
        draft *child = &b->drafts.items[i];
        if (child->node.parent != KT_NO_NODE) {
            link_to_parent(b, child);
        } else if (child->object->parent) {
            child->node.parent = find_node(b, child->object, "parent", child->object->parent);
            child->removed |= child->node.parent == KT_NO_NODE;
        }
    }
    for (size_t i = 0; i < b->objects->all.count; i++) {
        link_object(b, &b->own[i]);
    }
    for (size_t i = 0; i < b->drafts.count; i++) {
        link_to_parent(b, &b->drafts.items[i]);
    }
}

/* ---- Laying out */

static void anchor(const builder *b, const draft *parent, draft *self) {
    const kt_transform *own = self->node.transform;
    float *position = memcpy(self->node.position, own->position, sizeof own->position);
    for (int c = 0; c < 2; c++) {
        const float spread = own->anchor_max[c] - own->anchor_min[c];
        const float share =
            own->anchor_min[c] + spread * own->pivot[c] - parent->node.transform->pivot[c];
        self->size[c] = own->size_delta[c] + parent->size[c] * spread;
        position[c] =
            own->anchored ? own->anchored_position[c] + parent->size[c] * share : position[c];
        if (!isfinite(position[c])) {
            kt_yaml_refuse(&b->objects->yaml, KEYTRIM_ERROR_INVALID, self->object->header,
                           "the anchors of \"%s\" put it at no finite place",
                           self->node.name ? self->node.name : "");
        }
    }
}

/* Starts a node's hash from the scales between the root and it, and the rotations that count. */
static void hash_above(const draft *parent, draft *self) {
    const kt_transform *own = self->node.transform;
    const bool even = own->scale[0] == own->scale[1] && own->scale[1] == own->scale[2];
    uint64_t hash = parent->node.rig_hash;
    hash = parent->stretched ? kt_hash(hash, own->rotation, sizeof own->rotation) : hash;
    hash = !even || own->scale[0] != 1 ? kt_hash(hash, own->scale, sizeof own->scale) : hash;
    self->node.rig_hash = hash;
    self->stretched = parent->stretched || !even;
}

static void place(builder *b, const draft *parent, draft *self) {
    kt_prefab *prefab = &b->prefab;
    kt_prefab_node *node = &self->node;
    node->depth = parent == &b->outside ? 0 : (uint16_t)(parent->node.depth + 1);
    if (node->depth == KT_PREFAB_DEPTH) {
        kt_yaml_refuse(&b->objects->yaml, KEYTRIM_ERROR_LIMIT, self->object->header,
                       "a hierarchy is more than %d deep", KT_PREFAB_DEPTH);
    }
    node->parent = parent->place;
    node->span = 1;
    node->unread = parent->node.unread ? parent->node.unread : node->unread;
    anchor(b, parent, self);
    hash_above(parent, self);
    self->place = prefab->node_count++;
    prefab->nodes[self->place] = *node;
    if (node->unread && prefab->first_unread == KT_NO_NODE) {
        prefab->first_unread = self->place;
    }
    for (int part = 0; part < KT_PLAYERS; part++) {
        prefab->cost += node->played[part] ? node->played[part]->length : 0;
    }
}

static void lay_out(builder *b) {
    b->prefab.nodes = kt_alloc(b->arena, b->drafts.count, sizeof *b->prefab.nodes);
    for (draft *at = &b->outside; at; at = at->next) {
        if (at != &b->outside && !at->removed) {
            place(b, parent_of(b, at), at);
        }
        at->linked = false;
        for (draft *child = at->last_child, *before = NULL; child; child = before) {
            before = child->next;
            child->removed |= at->removed;
            child->next = at->next;
            at->next = child;
        }
    }
    /* Reaching a draft unlinks it, so one that is still linked lies below no root. */
    for (size_t i = 0; i < b->drafts.count; i++) {
        if (b->drafts.items[i].linked) {
            kt_yaml_refuse(&b->objects->yaml, KEYTRIM_ERROR_INVALID,
                           b->drafts.items[i].object->header, "this object's parents form a cycle");
        }
    }
}

/* Completes each node's span and hash from the nodes below it. */
static void sum_subtrees(builder *b) {
    uint64_t *below = kt_alloc_zeroed(b->scratch, b->prefab.node_count, sizeof *below);
    for (uint32_t i = b->prefab.node_count; i--;) {
        kt_prefab_node *node = &b->prefab.nodes[i];
        uint64_t hash =
            kt_hash_word(below[i], (node->unread ? 1U : 0U) | (node->has_camera ? 2U : 0U));
        node->rig_hash = kt_hash_word(hash, node->rig_hash);
        if (node->parent != KT_NO_NODE) {
            hash = node->name ? kt_hash(hash, node->name, strlen(node->name)) : hash;
            hash = kt_hash(hash, node->position, sizeof node->position);
            hash = kt_hash(hash, node->transform->rotation, sizeof node->transform->rotation);
            hash = kt_hash(hash, node->transform->scale, sizeof node->transform->scale);
            below[node->parent] = kt_hash_word(below[node->parent], hash);
            b->prefab.nodes[node->parent].span += node->span;
        }
    }
}

/* Gives the prefab the IDs of what is left of it. The file's own hide derived ones. */
static void list_ids(builder *b) {
    kt_prefab *prefab = &b->prefab;
    const size_t own_count = b->objects->all.count;
    prefab->ids = kt_alloc(b->arena, own_count + b->derived.count, sizeof *prefab->ids);
    for (size_t i = 0; i < own_count + b->derived.count; i++) {
        kt_prefab_id id = i < own_count ? b->own[i].names : b->derived.items[i - own_count];
        const draft *named = id.node == KT_NO_NODE ? NULL : &b->drafts.items[id.node];
        const bool spelled_out = i < own_count && b->own[i].object->kind != KT_OBJECT_STRIPPED;
        if (named && !named->removed && (i < own_count || !find_own(b, id.id)) &&
            (spelled_out || id.part == WHOLE_NODE || !named->lost[id.part])) {
            id.node = named->place;
            prefab->ids[prefab->id_count++] = id;
        }
    }
    kt_sort_by_word(prefab->ids, prefab->id_count, sizeof *prefab->ids);
    prefab->cost += prefab->id_count + prefab->node_count;
}

static void build(void *context) {
    builder *b = context;
    sort_own(b);
    gather(b);
    link(b);
    lay_out(b);
    sum_subtrees(b);
    list_ids(b);
}

const kt_prefab *kt_prefab_build(kt_arena *arena, const kt_objects *objects) {
    builder b = {.arena = arena,
                 .scratch = objects->arena,
                 .objects = objects,
                 .outside = {.node.transform = &no_transform, .place = KT_NO_NODE},
                 .prefab.first_unread = KT_NO_NODE};
    return kt_yaml_try(build, &b) ? kt_copy(arena, &b.prefab, 1, sizeof b.prefab) : NULL;
}

const kt_prefab *kt_prefab_bare(kt_arena *arena, const char *unread) {
    const kt_prefab_node node = {
        .transform = &no_transform, .unread = unread, .parent = KT_NO_NODE, .span = 1};
    const kt_prefab prefab = {.nodes = kt_copy(arena, &node, 1, sizeof node),
                              .node_count = 1,
                              .first_unread = unread ? 0 : KT_NO_NODE,
                              .cost = 1};
    return kt_copy(arena, &prefab, 1, sizeof prefab);
}
