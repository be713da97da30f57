/* Trims animation that is in memory, as an exporter has it: first one track, then a whole arm.
 *
 *     cc trim_arrays.c $(pkg-config --cflags --libs keytrim) -lm -o trim_arrays */
#include <math.h>
#include <stdio.h>

#include <keytrim.h>

enum { JOINTS = 3, FRAMES = 121 };

/* The caller's own layout: strides let keytrim read it where it is. */
typedef struct frame {
    float time;
    float glow;
    float rotations[JOINTS][4];
} frame;

static void bake(frame *frames) {
    for (int f = 0; f < FRAMES; f++) {
        const float time = (float)f / 60;
        frames[f] = (frame){.time = time, .glow = time * time};
        for (int j = 0; j < JOINTS; j++) {
            const float angle = 0.4F * sinf(3 * time + (float)j);
            frames[f].rotations[j][2] = sinf(angle / 2);
            frames[f].rotations[j][3] = cosf(angle / 2);
        }
    }
}

static keytrim_track track_of(const frame *frames, keytrim_path path, const float *values) {
    return (keytrim_track){.struct_size = sizeof(keytrim_track),
                           .path = path,
                           .key_count = FRAMES,
                           .times = &frames->time,
                           .time_stride = sizeof *frames,
                           .values = values,
                           .value_stride = sizeof *frames};
}

/* One number, which may stray by 0.01. */
static bool trim_glow(const frame *frames, keytrim_error *error) {
    keytrim_track glow = track_of(frames, KEYTRIM_PATH_PROPERTY, &frames->glow);
    glow.width = 1;
    keytrim_result *result = NULL;
    if (keytrim_trim_track(&glow, 0.01, NULL, &result, error) != KEYTRIM_OK) {
        return false;
    }
    printf("glow: %zu of %d keys, error %.4f\n", keytrim_result_track(result, 0)->key_count, FRAMES,
           keytrim_result_summary(result)->curve.error);
    keytrim_result_free(result);
    return true;
}

/* Three joints and a fingertip, none of which may stray by more than 1 mm. */
static bool trim_arm(const frame *frames, keytrim_error *error) {
    const char *const names[JOINTS] = {"shoulder", "elbow", "wrist"};
    const uint32_t parents[JOINTS] = {KEYTRIM_NO_NODE, 0, 1};
    const float offsets[JOINTS][3] = {{0, 0, 0}, {0.3F, 0, 0}, {0.25F, 0, 0}};
    const float points[][3] = {{0, 0, 0}, {0.2F, 0, 0}};
    const uint32_t point_nodes[] = {0, 2};
    const keytrim_rig rig = {.struct_size = sizeof rig,
                             .node_count = JOINTS,
                             .names = names,
                             .parents = parents,
                             .translations = offsets[0],
                             .point_count = 2,
                             .points = points[0],
                             .point_nodes = point_nodes};
    keytrim_track tracks[JOINTS];
    for (uint32_t j = 0; j < JOINTS; j++) {
        tracks[j] = track_of(frames, KEYTRIM_PATH_ROTATION, frames->rotations[j]);
        tracks[j].node = j;
    }

    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    options.max_error = 0.001;
    keytrim_result *result = NULL;
    if (keytrim_trim_rig(&rig, tracks, JOINTS, &options, &result, error) != KEYTRIM_OK) {
        return false;
    }
    for (size_t j = 0; j < JOINTS; j++) {
        const keytrim_trimmed_track *kept = keytrim_result_track(result, j);
        printf("%s: %zu of %d keys, the second at %.3f s\n", names[j], kept->key_count, FRAMES,
               kept->times[1]);
    }
    printf("arm: error %.3f mm\n", 1000 * keytrim_result_summary(result)->world.error);
    keytrim_result_free(result);
    return true;
}

int main(void) {
    static frame frames[FRAMES];
    bake(frames);
    keytrim_error error;
    if (!trim_glow(frames, &error) || !trim_arm(frames, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
