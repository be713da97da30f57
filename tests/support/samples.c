#include "support/samples.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "support/unit.h"

enum { UNSIGNED_BYTE = 5121, FLOAT = 5126 };

typedef struct builder {
    kt_buffer binary;
    kt_buffer views;
    kt_buffer accessors;
    unsigned count;
} builder;

/* Describes the bytes from `start` on as the next accessor. */
static void add_accessor(builder *file, size_t start, int component, const char *type,
                         unsigned count, const char *more) {
    const char *comma = file->count ? "," : "";
    kt_buffer_format(&file->views, "%s{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu}", comma,
                     start, file->binary.size - start);
    kt_buffer_format(&file->accessors,
                     "%s{\"bufferView\":%u,\"componentType\":%d,\"type\":\"%s\",\"count\":%u%s}",
                     comma, file->count++, component, type, count, more);
}

static void add_vertices(builder *file, const void *data, size_t size, int component,
                         const char *type, const char *more) {
    const size_t start = file->binary.size;
    kt_buffer_append(&file->binary, data, size);
    add_accessor(file, start, component, type, 3, more);
}

static void add_mesh(builder *file) {
    static const float positions[] = {0, 0, 0, 0.25F, 0, 0, 0, 1, 0};
    static const uint8_t joints[] = {0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0};
    static const float weights[] = {1, 0, 0, 0, 0.5F, 0.5F, 0, 0, 1, 0, 0, 0};
    static const float morph[] = {0, 0, 0, 0, 0, 0, 0, 0, 0.125F};
    add_vertices(file, positions, sizeof positions, FLOAT, "VEC3",
                 ",\"min\":[0,0,0],\"max\":[0.25,1,0]");
    add_vertices(file, joints, sizeof joints, UNSIGNED_BYTE, "VEC4", "");
    add_vertices(file, weights, sizeof weights, FLOAT, "VEC4", "");
    add_vertices(file, morph, sizeof morph, FLOAT, "VEC3", ",\"min\":[0,0,0],\"max\":[0,0,0.125]");
}

typedef enum motion { TIME, HIP, KNEE, HOLD, WAVE } motion;

static float time_of(unsigned key) {
    return (float)key / 30;
}

static void add_keys(builder *file, motion kind, unsigned keys, const char *more) {
    static const char *const types[] = {"SCALAR", "VEC4", "VEC4", "VEC3", "SCALAR"};
    static const size_t widths[] = {1, 4, 4, 3, 1};
    const size_t start = file->binary.size;
    for (unsigned key = 0; key < keys; key++) {
        const float wave = sinf(time_of(key) + (float)kind);
        const float values[][4] = {[TIME] = {time_of(key)},
                                   [HIP] = {sinf(wave / 8), 0, 0, cosf(wave / 8)},
                                   [KNEE] = {0, 0, sinf(wave / 4), cosf(wave / 4)},
                                   [HOLD] = {0, 0.5F, 0},
                                   [WAVE] = {wave * wave}};
        kt_buffer_append(&file->binary, values[kind], widths[kind] * sizeof(float));
    }
    add_accessor(file, start, FLOAT, types[kind], keys, more);
}

static const char scene[] =
    "{\"asset\":{\"version\":\"2.0\"},\"extensionsUsed\":[\"KHR_animation_pointer\"],"
    "\"scenes\":[{\"nodes\":[0,2]}],\"nodes\":[{\"name\":\"hip\",\"children\":[1]},"
    "{\"name\":\"knee\",\"translation\":[0,0.5,0]},{\"name\":\"body\",\"mesh\":0,\"skin\":0}],"
    "\"skins\":[{\"joints\":[0,1]}],\"materials\":[{\"pbrMetallicRoughness\":{}}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0,\"JOINTS_0\":1,\"WEIGHTS_0\":2},"
    "\"targets\":[{\"POSITION\":3}],\"material\":0}]}],"
    "\"animations\":[{\"name\":\"walk\",\"samplers\":[{\"input\":4,\"output\":5},"
    "{\"input\":4,\"output\":6},{\"input\":4,\"output\":7}],\"channels\":["
    "{\"sampler\":0,\"target\":{\"node\":0,\"path\":\"rotation\"}},"
    "{\"sampler\":1,\"target\":{\"node\":1,\"path\":\"rotation\"}},"
    "{\"sampler\":2,\"target\":{\"node\":1,\"path\":\"translation\"}}]},"
    "{\"name\":\"blush\",\"samplers\":[{\"input\":4,\"output\":8},{\"input\":4,\"output\":9}],"
    "\"channels\":[{\"sampler\":0,\"target\":{\"node\":2,\"path\":\"weights\"}},"
    "{\"sampler\":1,\"target\":{\"path\":\"pointer\",\"extensions\":{\"KHR_animation_pointer\":"
    "{\"pointer\":\"/materials/0/pbrMetallicRoughness/roughnessFactor\"}}}}]}],";

static kt_buffer build(kt_arena *arena, unsigned keys, const char *uri, kt_buffer *binary) {
    builder file = {{.arena = arena}, {.arena = arena}, {.arena = arena}, 0};
    kt_buffer range = {.arena = arena};
    kt_buffer_format(&range, ",\"min\":[0],\"max\":[%s]", kt_float_text(time_of(keys - 1)).text);
    add_mesh(&file);
    add_keys(&file, TIME, keys, range.data);
    const motion outputs[] = {HIP, KNEE, HOLD, WAVE, WAVE};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        add_keys(&file, outputs[i], keys, "");
    }
    kt_buffer json = {.arena = arena};
    kt_buffer_format(
        &json, "%s\"accessors\":[%s],\"bufferViews\":[%s],\"buffers\":[{%s\"byteLength\":%zu}]}",
        scene, file.accessors.data, file.views.data, uri, file.binary.size);
    *binary = file.binary;
    return json;
}

kt_buffer sample_gltf(kt_arena *arena, unsigned keys, kt_buffer *binary) {
    return build(arena, keys, "\"uri\":\"limb.bin\",", binary);
}

static void append_word(kt_buffer *buffer, size_t word) {
    const uint8_t bytes[] = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16),
                             (uint8_t)(word >> 24)};
    kt_buffer_append(buffer, bytes, sizeof bytes);
}

kt_buffer sample_glb(kt_arena *arena, unsigned keys) {
    kt_buffer binary;
    kt_buffer json = build(arena, keys, "", &binary);
    kt_buffer_append(&json, "   ", (4 - json.size % 4) % 4);
    kt_buffer glb = {.arena = arena};
    kt_buffer_text(&glb, "glTF");
    append_word(&glb, 2);
    append_word(&glb, 28 + json.size + binary.size);
    append_word(&glb, json.size);
    kt_buffer_text(&glb, "JSON");
    kt_buffer_append(&glb, json.data, json.size);
    append_word(&glb, binary.size);
    kt_buffer_append(&glb, "BIN", 4);
    kt_buffer_append(&glb, binary.data, binary.size);
    return glb;
}

/* The curve is `gain` times the square of the time. */
static void append_curve(kt_buffer *text, const char *attribute, unsigned keys, float gain) {
    kt_buffer_text(text, "  - curve:\n      serializedVersion: 2\n      m_Curve:\n");
    for (unsigned key = 0; key < keys; key++) {
        const float time = time_of(key);
        const kt_number slope = kt_float_text(2 * gain * time);
        kt_buffer_format(text,
                         "      - serializedVersion: 2\n        time: %s\n        value: %s\n"
                         "        inSlope: %s\n        outSlope: %s\n        tangentMode: 0\n",
                         kt_float_text(time).text, kt_float_text(gain * time * time).text,
                         slope.text, slope.text);
    }
    kt_buffer_format(text,
                     "      m_PreInfinity: 2\n      m_PostInfinity: 2\n    attribute: %s\n"
                     "    path: Lamp\n    classID: 108\n    script: {fileID: 0}\n",
                     attribute);
}

kt_buffer sample_unity(kt_arena *arena, unsigned keys) {
    kt_buffer text = {.arena = arena};
    kt_buffer_text(&text, "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!74 &7400000\n"
                          "AnimationClip:\n  m_Name: walk\n  serializedVersion: 6\n"
                          "  m_FloatCurves:\n");
    append_curve(&text, "m_Enabled", keys, 0);
    append_curve(&text, "m_Intensity", keys, 3);
    kt_buffer_text(&text, "  m_PPtrCurves: []\n  m_SampleRate: 30\n");
    return text;
}
