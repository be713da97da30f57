/* The text of one keyframe, in every serialized version: read by the entries that it has. */
#ifndef KT_UNITY_KEY_H
#define KT_UNITY_KEY_H

#include "anim/curve.h"
#include "base/buffer.h"
#include "unity/yaml.h"

/* Copies the input to `out`, from its start to its end, but for the parts that are left out. */
typedef struct kt_splicer {
    kt_buffer *out;
    const char *copied; /* the input before this is dealt with */
} kt_splicer;

static inline void kt_leave_out(kt_splicer *splice, const char *start, const char *end) {
    kt_buffer_append(splice->out, splice->copied, (size_t)(start - splice->copied));
    splice->copied = end;
}

/* Each of these three is given a scanner that has just passed the key's dash. */

/* Returns whether the editor computes its slopes. */
bool kt_key_read(kt_yaml *yaml, uint32_t width, kt_key *key);

/* Reads a reference curve's key, but for its value, and returns its object. */
kt_yaml_span kt_key_read_reference(kt_yaml *yaml, kt_key *key);

/* Replaces the numbers in which `now` differs from `was`, and gives the key tangents that the
 * editor will leave alone. */
void kt_key_rewrite(kt_yaml *yaml, uint32_t width, const kt_key *was, const kt_key *now,
                    kt_splicer *splice);

#endif
