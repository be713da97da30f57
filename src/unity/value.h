/* The values in Unity's YAML: numbers, vectors and strings. */
#ifndef KT_UNITY_VALUE_H
#define KT_UNITY_VALUE_H

#include "unity/yaml.h"

/* Reads a number, or for a `width` of 2 to 4 a vector such as {x: 1, y: 2, z: 3}. `places` receives
 * where each number is spelled. False if the value is anything else. */
bool kt_value_parse_floats(kt_yaml_span value, uint32_t width, float *numbers,
                           kt_yaml_span *places);

/* The same for an entry, which is refused if it is anything else. */
void kt_value_floats(const kt_yaml *yaml, const kt_yaml_entry *entry, uint32_t width,
                     float *numbers);

/* The low 32 bits of a whole number; 0 for a value that is none. */
uint32_t kt_value_bits(kt_yaml_span value);

/* A plain or quoted string, unfolded and unescaped, as UTF-8. */
const char *kt_value_string(kt_yaml_span value, kt_arena *arena);

/* Orders two values as strcmp does, whatever white space they hold. */
int kt_value_compare(kt_yaml_span a, kt_yaml_span b);

#endif
