/* The vertices of one primitive, or the corners of its box if they cannot be decoded. */
#include "gltf/read.h"

#include <math.h>
#include <stdio.h>

#include "base/quad.h"
#include "gltf/draco.h"

typedef struct mesh_reader {
    kt_reader *reader;
    const kt_primitive *primitive;
    kt_mesh *mesh;
    const char *obstacle; /* why the vertices cannot be decoded */
    const kt_json *draco_ids;
    struct kt_draco *draco;
} mesh_reader;

/* Unwinds to kt_read_mesh, which then reads the box. */
static _Noreturn void give_up(mesh_reader *m, const char *obstacle) {
    m->obstacle = obstacle;
    kt_unwind(KEYTRIM_ERROR_UNSUPPORTED);
}

static kt_gltf_accessor *find_accessor(const kt_gltf *file, const kt_json *holder,
                                       const char *name) {
    const uint32_t index = kt_gltf_index(kt_json_get(holder, name), file->accessor_count);
    return index == KT_NONE ? NULL : &file->accessors[index];
}

#ifdef KT_HAS_DRACO
static void open_draco(mesh_reader *m, const kt_json *extension) {
    const kt_gltf *file = m->reader->file;
    const uint32_t view = kt_gltf_index(kt_json_get(extension, "bufferView"), file->view_count);
    const kt_bytes bytes = view == KT_NONE ? (kt_bytes){0} : file->views[view].bytes;
    kt_read_spend(m->reader, KT_ALLOW_DRAWN, 8 * (uint64_t)bytes.size);
    m->draco = bytes.data ? kt_draco_decode(bytes.data, bytes.size, &m->mesh->vertex_count) : NULL;
    m->draco_ids = kt_json_get(extension, "attributes");
    if (!m->draco) {
        give_up(m, "its Draco data could not be decoded");
    }
}

/* The accessor, which holds no data, says whether integers are normalized. */
static const float *read_draco(mesh_reader *m, uint32_t id, const kt_gltf_accessor *accessor,
                               uint32_t width) {
    const uint64_t count = (uint64_t)m->mesh->vertex_count * width;
    float *floats = kt_read_alloc(m->reader, count, sizeof *floats);
    if (!kt_draco_attribute(m->draco, id, width, floats)) {
        give_up(m, "its Draco data lacks an attribute");
    }
    if (accessor) {
        kt_accessor_normalize(accessor, floats, (size_t)count);
    }
    return floats;
}
#else
static void open_draco(mesh_reader *m, const kt_json *extension) {
    (void)extension;
    give_up(m, "this build has no Draco decoder");
}
#endif

/* Decodes an attribute of the primitive or of one of its targets. The first sets the vertex
 * count. */
static const float *read_attribute(mesh_reader *m, const kt_json *holder, const char *name,
                                   uint32_t width) {
    kt_gltf_accessor *accessor = find_accessor(m->reader->file, holder, name);
    const bool own = holder == m->primitive->attributes;
#ifdef KT_HAS_DRACO
    uint32_t id = 0;
    if (own && kt_json_uint(kt_json_get(m->draco_ids, name), &id)) {
        return read_draco(m, id, accessor, width);
    }
#endif
    if (!accessor) {
        kt_read_invalid(m->reader, "%s names no accessor", name);
    }
    if (accessor->empty || accessor->obstacle) {
        give_up(m, accessor->empty ? "an attribute is empty" : accessor->obstacle);
    }
    if (own && !accessor->fault && !accessor->dense && !accessor->sparse_count) {
        give_up(m, "an unknown extension holds its vertices");
    }
    kt_gltf_decode(m->reader, accessor);
    if (!m->mesh->vertex_count) {
        m->mesh->vertex_count = accessor->count;
    }
    if (accessor->width != width || accessor->count < m->mesh->vertex_count) {
        give_up(m, "its attributes differ in count, or have the wrong type");
    }
    return accessor->floats;
}

/* A vertex that is NaN or infinite is not drawn; here it lies at the origin. */
static const float *read_points(mesh_reader *m, const kt_json *holder) {
    const float *points = read_attribute(m, holder, "POSITION", 3);
    const size_t count = (size_t)m->mesh->vertex_count * 3;
    kt_read_spend(m->reader, KT_ALLOW_DRAWN, count / 3);
    if (kt_all_finite(points, count)) {
        return points;
    }
    float *mended = kt_read_alloc(m->reader, count, sizeof *mended);
    for (size_t i = 0; i < count; i++) {
        mended[i] = isfinite(points[i]) ? points[i] : 0;
    }
    return mended;
}

/* Sets the positions and the morph targets, each as `read` finds it. */
static void read_shapes(mesh_reader *m, const float *(*read)(mesh_reader *, const kt_json *)) {
    const kt_json *list = m->primitive->targets;
    m->mesh->positions = read(m, m->primitive->attributes);
    m->mesh->morph_count = kt_json_count(list);
    const float **morphs = kt_read_alloc(m->reader, m->mesh->morph_count, sizeof *morphs);
    m->mesh->morphs = morphs;
    for (const kt_json *item = kt_json_first_item(list); item; item = kt_json_after(item)) {
        *morphs++ = kt_gltf_link(item, "POSITION") ? read(m, item) : NULL;
    }
}

/* Leaves out weights that are not positive, or whose joint the skin lacks, and scales the others
 * so that they add up to 1. */
static void copy_influences(const mesh_reader *m, size_t sets, const float *const *ids,
                            const float *const *shares, uint16_t *joints, float *weights) {
    const size_t step = 4 * sets;
    const float joint_count = (float)m->primitive->joint_count;
    for (size_t v = 0; v < m->mesh->vertex_count; v++, joints += step, weights += step) {
        float sum = 0;
        for (size_t set = 0; set < sets; set++) {
            const kt_quad id = kt_quad_load(ids[set] + 4 * v);
            const kt_quad share = kt_quad_load(shares[set] + 4 * v);
            const kt_quad_bits counts =
                (share > 0) & (share < 1e30F) & (id >= 0) & (id < joint_count);
            const kt_quad joint = kt_quad_select(counts, id, (kt_quad){0});
            const kt_quad weight = kt_quad_select(counts, share, (kt_quad){0});
            kt_quad_store(weights + 4 * set, weight);
            for (size_t i = 0; i < 4; i++) {
                joints[4 * set + i] = (uint16_t)joint[i];
                sum += weight[i];
            }
        }
        for (size_t i = 0; sum > 0 && sum != 1 && i < step; i++) {
            weights[i] /= sum;
        }
    }
}

static void read_influences(mesh_reader *m) {
    const kt_json *attributes = m->primitive->attributes;
    const float *ids[KT_GLTF_MAX_JOINT_SETS];
    const float *shares[KT_GLTF_MAX_JOINT_SETS];
    kt_mesh *mesh = m->mesh;
    uint32_t set = 0;
    for (; set < KT_GLTF_MAX_JOINT_SETS; set++) {
        char names[2][32];
        snprintf(names[0], sizeof names[0], "JOINTS_%u", set);
        snprintf(names[1], sizeof names[1], "WEIGHTS_%u", set);
        if (!kt_gltf_link(attributes, names[0]) || !kt_gltf_link(attributes, names[1])) {
            break;
        }
        ids[set] = read_attribute(m, attributes, names[0], 4);
        shares[set] = read_attribute(m, attributes, names[1], 4);
    }
    mesh->influence_count = 4 * set;
    const uint64_t count = (uint64_t)mesh->vertex_count * mesh->influence_count;
    uint16_t *joints = kt_read_alloc(m->reader, count, sizeof *joints);
    float *weights = kt_read_alloc(m->reader, count, sizeof *weights);
    copy_influences(m, set, ids, shares, joints, weights);
    mesh->joints = joints;
    mesh->weights = weights;
}

static void read_vertices(void *context) {
    mesh_reader *m = context;
    if (m->primitive->draco) {
        open_draco(m, m->primitive->draco);
    }
    read_shapes(m, read_points);
    if (m->primitive->joint_count) {
        read_influences(m);
    }
}

/* The corners of the box of a POSITION accessor, over and over; zeros if it states none. */
static const float *read_corners(mesh_reader *m, const kt_json *holder) {
    const kt_gltf_accessor *accessor = find_accessor(m->reader->file, holder, "POSITION");
    kt_read_spend(m->reader, KT_ALLOW_DRAWN, accessor ? accessor->json->length : 0);
    float *corners = kt_read_alloc(m->reader, (uint64_t)m->mesh->vertex_count * 3, sizeof *corners);
    float box[2][3];
    if (accessor && accessor->width == 3 && kt_accessor_bounds(accessor, box[0], box[1])) {
        for (size_t i = 0; i < (size_t)m->mesh->vertex_count * 3; i++) {
            corners[i] = box[i / 3 >> i % 3 & 1][i % 3];
        }
    }
    return corners;
}

/* No vertex moves further than the box's corners would if one joint alone carried them. So each
 * joint gets all eight. */
static void read_box(mesh_reader *m) {
    const uint32_t joint_count = m->primitive->joint_count;
    const uint32_t count = 8 * (joint_count ? joint_count : 1);
    uint16_t *joints = kt_read_alloc(m->reader, count, sizeof *joints);
    float *weights = kt_read_alloc(m->reader, count, sizeof *weights);
    for (uint32_t v = 0; v < count; v++) {
        joints[v] = (uint16_t)(v / 8);
        weights[v] = 1;
    }
    *m->mesh = (kt_mesh){.vertex_count = count,
                         .influence_count = joint_count ? 1 : 0,
                         .joints = joints,
                         .weights = weights};
    read_shapes(m, read_corners);
}

const char *kt_read_mesh(kt_reader *r, const kt_primitive *primitive, kt_mesh *mesh) {
    mesh_reader m = {.reader = r, .primitive = primitive, .mesh = mesh};
    const keytrim_status status = kt_guard(read_vertices, &m);
#ifdef KT_HAS_DRACO
    kt_draco_free(m.draco);
#endif
    if (m.obstacle) {
        read_box(&m);
    } else if (status) {
        kt_unwind(status);
    }
    return m.obstacle;
}
