/* Splitting a GLB or text file into its parts, and framing a new one alike. */
#include "gltf/read.h"

enum { HEADER_SIZE = 12, CHUNK_HEADER_SIZE = 8 };

static uint32_t read_word(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static void write_word(uint8_t *at, uint64_t word) {
    for (int i = 0; i < 4; i++) {
        at[i] = (uint8_t)(word >> 8 * i);
    }
}

static kt_bytes bytes_between(const uint8_t *start, const uint8_t *end) {
    return (kt_bytes){start, (size_t)(end - start)};
}

/* Some exporters pad JSON with zeros, or begin it with a byte order mark. */
static kt_bytes bare_json(kt_bytes text) {
    while (text.size && (text.data[text.size - 1] == ' ' || !text.data[text.size - 1])) {
        text.size--;
    }
    const size_t mark = kt_bom_size(text.data, text.size);
    return (kt_bytes){text.data + mark, text.size - mark};
}

/* The data of the chunk whose header begins `chunks`. */
static kt_bytes read_chunk(const kt_reader *r, kt_bytes chunks) {
    const kt_bytes data = {chunks.data + CHUNK_HEADER_SIZE, read_word(chunks.data)};
    if (data.size > chunks.size - CHUNK_HEADER_SIZE) {
        kt_read_invalid(r, "GLB chunk: its %zu bytes run past the end of the file", data.size);
    }
    return data;
}

/* Returns where the file ends, by its header. */
static const uint8_t *read_header(const kt_reader *r, kt_bytes file) {
    if (file.size < HEADER_SIZE + CHUNK_HEADER_SIZE) {
        kt_read_invalid(r, "GLB header: the file is cut short");
    }
    const uint32_t version = read_word(file.data + 4);
    if (version != 2) {
        kt_read_refuse(r, KEYTRIM_ERROR_UNSUPPORTED,
                       "GLB header: this is glTF %u.0; convert it to glTF 2.0 first", version);
    }
    const uint32_t length = read_word(file.data + 8);
    if (length > file.size) {
        kt_read_invalid(r, "GLB header: the file is cut short, at %zu of %u bytes", file.size,
                        length);
    }
    if (length < HEADER_SIZE + CHUNK_HEADER_SIZE || memcmp(file.data + 16, "JSON", 4) != 0) {
        kt_read_invalid(r, "GLB header: no JSON chunk follows");
    }
    return file.data + length;
}

static void split_glb(const kt_reader *r, kt_bytes file, kt_container *container) {
    const uint8_t *end = read_header(r, file);
    const kt_bytes json = read_chunk(r, bytes_between(file.data + HEADER_SIZE, end));
    container->json = bare_json(json);
    container->after = bytes_between(json.data + json.size, end);
    container->surplus = bytes_between(end, file.data + file.size);
    for (kt_bytes rest = container->after; rest.size >= CHUNK_HEADER_SIZE;) {
        const kt_bytes data = read_chunk(r, rest);
        if (memcmp(rest.data + 4, "BIN", 4) == 0) {
            container->between = bytes_between(json.data + json.size, rest.data);
            container->binary = data;
            container->after = bytes_between(data.data + data.size, end);
            break;
        }
        rest = bytes_between(data.data + data.size, end);
    }
}

void kt_read_container(kt_reader *r) {
    const kt_bytes file = {r->source->data, r->source->size};
    const uint64_t size = file.size;
    if (size > KT_GLTF_MAX_BYTES) {
        kt_read_refuse(r, KEYTRIM_ERROR_LIMIT, "the file is larger than 4 GiB");
    }
    if (!size) {
        kt_read_invalid(r, "the file is empty");
    }
    kt_container *container = &r->file->container;
    *container = (kt_container){.whole = file, .glb = size >= 4 && !memcmp(file.data, "glTF", 4)};
    if (container->glb) {
        split_glb(r, file, container);
    } else {
        const kt_bytes json = container->json = bare_json(file);
        container->after = bytes_between(json.data + json.size, file.data + file.size);
    }
    container->head = bytes_between(file.data, container->json.data);
}

kt_bytes kt_container_join(kt_job *job, const kt_container *container, const kt_byte_list *json,
                           const kt_byte_list *binary) {
    uint8_t header[CHUNK_HEADER_SIZE] = "sizeBIN";
    kt_byte_list all = {.arena = json->arena};
    kt_byte_list_add(&all, container->head);
    kt_byte_list_add_all(&all, json);
    kt_byte_list_add(&all, kt_bytes_at("   ", container->glb ? -all.size & 3 : 0));
    const uint64_t json_end = all.size;
    kt_byte_list_add(&all, container->between);
    if (container->binary.data) {
        write_word(header, binary->size + (-binary->size & 3));
        kt_byte_list_add(&all, kt_bytes_at(header, sizeof header));
        kt_byte_list_add_all(&all, binary);
        kt_byte_list_add(&all, kt_bytes_at("\0\0\0", -binary->size & 3));
    }
    kt_byte_list_add(&all, container->after);
    kt_byte_list_add(&all, container->surplus);
    if (all.size > KT_GLTF_MAX_BYTES) {
        kt_refuse(job->error, KEYTRIM_ERROR_LIMIT, "the output would be larger than 4 GiB");
    }
    uint8_t *data = kt_byte_list_join(job, &all);
    if (container->glb) {
        write_word(data + 8, all.size - container->surplus.size);
        write_word(data + HEADER_SIZE, json_end - HEADER_SIZE - CHUNK_HEADER_SIZE);
    }
    return kt_bytes_at(data, all.size);
}
