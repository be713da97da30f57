/* What Unity's attribute names say about a curve. */
#ifndef KT_UNITY_ATTRIBUTE_H
#define KT_UNITY_ATTRIBUTE_H

#include "anim/curve.h"

/* The kind of a Hermite curve. Files do not tell integers and booleans from floats, so a curve
 * whose values are all whole numbers is taken for an integer unless its name rules that out. */
keytrim_curve_kind kt_attribute_kind(const char *attribute, const kt_curve *curve);

/* Whether a curve of some kind can have `width` components. */
bool kt_kind_takes_width(keytrim_curve_kind kind, uint32_t width);

#endif
