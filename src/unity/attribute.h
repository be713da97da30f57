/* What Unity's attribute names say about a curve. */
#ifndef KT_UNITY_ATTRIBUTE_H
#define KT_UNITY_ATTRIBUTE_H

#include "anim/curve.h"

/* The kind of a Hermite curve. Files do not tell integers and booleans from floats, so a curve
 * whose values are all whole numbers is taken for an integer unless its name rules that out. */
keytrim_curve_kind kt_attribute_kind(const char *attribute, const kt_curve *curve);

/* For a humanoid muscle, the most degrees that a value of 1 or -1 stands for in Unity's default
 * ranges. 0 for any other attribute. */
double kt_muscle_degrees(const char *attribute);

/* Whether a float curve with this attribute moves a Transform or a RectTransform. */
bool kt_attribute_moves_node(const char *attribute);

/* Whether a curve of some kind can have `width` components. */
bool kt_kind_takes_width(keytrim_curve_kind kind, uint32_t width);

#endif
