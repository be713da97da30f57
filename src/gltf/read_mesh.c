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
    const char *obstacle; /* why the vertices cannot be decoded; reading then stops early */
    const kt_json *draco_ids;
    struct kt_draco *draco;
} mesh_reader;

static bool fail_mesh(const mesh_reader *m, const char *attribute, const char *cause) {
    return kt_fail(m->reader->job->error, KEYTRIM_ERROR_INVALID, "meshes[%u].primitives[%u]: %s %s",
                   m->primitive->mesh_index, m->primitive->index, attribute, cause);
}

static void *allocate(const mesh_reader *m, uint64_t count, size_t size) {
    return kt_gltf_alloc(m->reader->job, m->reader->file, count, size, "meshes",
                         m->primitive->mesh_index);
}

static bool spend(const mesh_reader *m, uint64_t amount) {
    return kt_gltf_spend(m->reader->job, m->reader->file, KT_ALLOW_DRAWN, amount, "meshes",
                         m->primitive->mesh_index);
}

#ifdef KT_HAS_DRACO
static bool open_draco(mesh_reader *m, const kt_json *extension) {
    const kt_gltf *file = m->reader->file;
    const uint32_t view = kt_gltf_index(kt_json_get(extension, "bufferView"), file->view_count);
    const kt_bytes bytes =
        view == KT_NONE ? (kt_bytes){0} : kt_view_bytes(file, &file->views[view]);
    if (!spend(m, 8 * (uint64_t)bytes.size)) {
        return false;
    }
    m->draco = bytes.data ? kt_draco_decode(bytes.data, bytes.size, &m->mesh->vertex_count) : NULL;
    m->draco_ids = kt_json_get(extension, "attributes");
    m->obstacle = m->draco ? NULL : "its Draco data could not be decoded";
    return true;
}

/* The accessor, which holds no data, says whether integers are normalized. */
static bool read_draco(mesh_reader *m, uint32_t id, uint32_t index, uint32_t width,
                       const float **floats) {
    const uint64_t count = (uint64_t)m->mesh->vertex_count * width;
    float *out = allocate(m, count, sizeof *out);
    if (out && !kt_draco_attribute(m->draco, id, width, out)) {
        m->obstacle = "its Draco data lacks an attribute";
    }
    if (out && index != KT_NONE) {
        kt_accessor_normalize(&m->reader->file->accessors[index], out, (size_t)count);
    }
    *floats = out;
    return out;
}
#else
static bool open_draco(mesh_reader *m, const kt_json *extension) {
    (void)extension;
    m->obstacle = "this build has no Draco decoder";
    return true;
}
#endif

/* Decodes an attribute of the primitive or of one of its targets. The first sets the vertex count.
 */
static bool read_attribute(mesh_reader *m, const kt_json *holder, const char *name, uint32_t width,
                           const float **floats) {
    kt_gltf *file = m->reader->file;
    const uint32_t index = kt_gltf_index(kt_json_get(holder, name), file->accessor_count);
#ifdef KT_HAS_DRACO
    uint32_t id = 0;
    if (holder == m->primitive->attributes && kt_json_uint(kt_json_get(m->draco_ids, name), &id)) {
        return read_draco(m, id, index, width, floats);
    }
#endif
    if (index == KT_NONE) {
        return fail_mesh(m, name, "names no accessor");
    }
    const kt_gltf_accessor *accessor = &file->accessors[index];
    m->obstacle = accessor->empty ? "an attribute is empty" : kt_accessor_obstacle(file, index);
    if (!m->obstacle && holder == m->primitive->attributes && !accessor->fault &&
        accessor->parts[KT_PART_DENSE].owner == KT_NONE && !accessor->sparse_count) {
        m->obstacle = "an unknown extension holds its vertices";
    }
    if (m->obstacle || !kt_gltf_decode(m->reader->job, file, index)) {
        return m->obstacle;
    }
    if (!m->mesh->vertex_count) {
        m->mesh->vertex_count = accessor->count;
    }
    if (accessor->width != width || accessor->count < m->mesh->vertex_count) {
        m->obstacle = "its attributes differ in count, or have the wrong type";
    }
    *floats = accessor->floats;
    return true;
}

/* A vertex that is NaN or infinite is not drawn; here it lies at the origin. */
static bool read_points(mesh_reader *m, const kt_json *holder, const float **points) {
    if (!read_attribute(m, holder, "POSITION", 3, points)) {
        return false;
    }
    const size_t count = m->obstacle ? 0 : (size_t)m->mesh->vertex_count * 3;
    if (!spend(m, count / 3)) {
        return false;
    }
    if (kt_all_finite(*points, count)) {
        return true;
    }
    float *mended = allocate(m, count, sizeof *mended);
    for (size_t i = 0; mended && i < count; i++) {
        mended[i] = isfinite((*points)[i]) ? (*points)[i] : 0;
    }
    *points = mended;
    return mended;
}

static bool read_morphs(mesh_reader *m) {
    const kt_json *list = m->primitive->targets;
    m->mesh->morph_count = kt_json_count(list);
    const float **morphs = allocate(m, m->mesh->morph_count, sizeof *morphs);
    m->mesh->morphs = morphs;
    const kt_json *target = kt_json_first_item(list);
    for (uint32_t i = 0; morphs && target && !m->obstacle; i++, target = kt_json_after(target)) {
        if (kt_gltf_link(target, "POSITION") && !read_points(m, target, &morphs[i])) {
            return false;
        }
    }
    return morphs;
}

/* Leaves out weights that are not positive, or whose joint the skin lacks, and scales the others
 * so that they add up to 1. */
static void copy_influences(const mesh_reader *m, const float *const *ids,
                            const float *const *shares, uint16_t *joints, float *weights) {
    const size_t step = m->mesh->influence_count;
    const float joint_count = (float)m->primitive->joint_count;
    for (size_t v = 0; v < m->mesh->vertex_count; v++, joints += step, weights += step) {
        float sum = 0;
        for (size_t set = 0; set < step / 4; set++) {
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

static bool read_influences(mesh_reader *m) {
    const kt_json *attributes = m->primitive->attributes;
    const float *ids[KT_GLTF_MAX_JOINT_SETS];
    const float *shares[KT_GLTF_MAX_JOINT_SETS];
    size_t sets = 0;
    for (; sets < KT_GLTF_MAX_JOINT_SETS && !m->obstacle; sets++) {
        char names[2][32];
        snprintf(names[0], sizeof names[0], "JOINTS_%zu", sets);
        snprintf(names[1], sizeof names[1], "WEIGHTS_%zu", sets);
        if (!kt_gltf_link(attributes, names[0]) || !kt_gltf_link(attributes, names[1])) {
            break;
        }
        if (!read_attribute(m, attributes, names[0], 4, &ids[sets]) ||
            (!m->obstacle && !read_attribute(m, attributes, names[1], 4, &shares[sets]))) {
            return false;
        }
    }
    if (m->obstacle) {
        return true;
    }
    kt_mesh *mesh = m->mesh;
    mesh->influence_count = (uint32_t)(4 * sets);
    const uint64_t count = (uint64_t)mesh->vertex_count * mesh->influence_count;
    uint16_t *joints = allocate(m, count, sizeof *joints);
    float *weights = allocate(m, count, sizeof *weights);
    if (!joints || !weights) {
        return false;
    }
    copy_influences(m, ids, shares, joints, weights);
    mesh->joints = joints;
    mesh->weights = weights;
    return true;
}

static bool read_vertices(mesh_reader *m) {
    const bool ok =
        (!m->primitive->draco || open_draco(m, m->primitive->draco)) &&
        (m->obstacle || read_points(m, m->primitive->attributes, &m->mesh->positions)) &&
        (m->obstacle || read_morphs(m)) &&
        (m->obstacle || !m->primitive->joint_count || read_influences(m));
#ifdef KT_HAS_DRACO
    kt_draco_free(m->draco);
#endif
    return ok;
}

/* The corners of the box of a POSITION accessor, over and over; zeros if it states none. */
static const float *read_corners(const mesh_reader *m, const kt_json *holder) {
    const kt_gltf *file = m->reader->file;
    const uint32_t index = kt_gltf_index(kt_json_get(holder, "POSITION"), file->accessor_count);
    if (index != KT_NONE && !spend(m, file->accessors[index].json->length)) {
        return NULL;
    }
    float *corners = allocate(m, (uint64_t)m->mesh->vertex_count * 3, sizeof *corners);
    float box[2][3];
    if (corners && index != KT_NONE && file->accessors[index].width == 3 &&
        kt_accessor_bounds(&file->accessors[index], box[0], box[1])) {
        for (size_t i = 0; i < (size_t)m->mesh->vertex_count * 3; i++) {
            corners[i] = box[i / 3 >> i % 3 & 1][i % 3];
        }
    }
    return corners;
}

/* No vertex moves further than the box's corners would if one joint alone carried them. So each
 * joint gets all eight. */
static bool read_box(mesh_reader *m) {
    const kt_json *list = m->primitive->targets;
    kt_mesh *mesh = m->mesh;
    *mesh =
        (kt_mesh){.vertex_count = 8 * (m->primitive->joint_count ? m->primitive->joint_count : 1),
                  .influence_count = m->primitive->joint_count ? 1 : 0,
                  .morph_count = kt_json_count(list)};
    uint16_t *joints = allocate(m, mesh->vertex_count, sizeof *joints);
    float *weights = allocate(m, mesh->vertex_count, sizeof *weights);
    const float **morphs = allocate(m, mesh->morph_count, sizeof *morphs);
    mesh->positions = read_corners(m, m->primitive->attributes);
    if (!joints || !weights || !morphs || !mesh->positions) {
        return false;
    }
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        joints[v] = (uint16_t)(v / 8);
        weights[v] = 1;
    }
    mesh->joints = joints;
    mesh->weights = weights;
    mesh->morphs = morphs;
    for (const kt_json *item = kt_json_first_item(list); item; item = kt_json_after(item)) {
        *morphs = read_corners(m, item);
        if (!*morphs++) {
            return false;
        }
    }
    return true;
}

bool kt_read_mesh(kt_reader *reader, const kt_primitive *primitive, kt_mesh *mesh) {
    mesh_reader m = {.reader = reader, .primitive = primitive, .mesh = mesh};
    *mesh = (kt_mesh){0};
    if (!read_vertices(&m)) {
        return false;
    }
    if (!m.obstacle) {
        return true;
    }
    const bool warned = reader->boxed;
    reader->boxed = true;
    return read_box(&m) &&
           (warned || kt_job_warn(reader->job, "vertices-unread",
                                  "meshes[%u].primitives[%u]: %s, so bounding boxes stand in for "
                                  "the vertices of such meshes",
                                  primitive->mesh_index, primitive->index, m.obstacle));
}
