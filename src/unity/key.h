/* The entry of one key, in every serialized version: read by the fields that it has. */
#ifndef KT_UNITY_KEY_H
#define KT_UNITY_KEY_H

#include "anim/curve.h"
#include "base/buffer.h"
#include "unity/yaml.h"

/* Each of these is given a scanner that has just passed the entry's dash. */

void kt_key_read(kt_yaml *yaml, uint32_t width, kt_key *key);

/* Reads a reference curve's key, but for its value, and returns its object. */
kt_span kt_key_read_reference(kt_yaml *yaml, kt_key *key);

/* Appends the entry, up to the end of the scanner's text, with the numbers in which `now` differs
 * from `was` replaced, and with tangents that the editor will leave alone. */
void kt_key_rewrite(kt_yaml *yaml, uint32_t width, const kt_key *was, const kt_key *now,
                    kt_buffer *out);

#endif
