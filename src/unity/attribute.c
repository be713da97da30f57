/* Infers what a float curve animates from its attribute name and its values. */
#include "unity/attribute.h"

#include <math.h>
#include <string.h>

#include "base/glob.h"

/* By attribute stem. A humanoid's body and four IK goals have a position T and a rotation Q. */
static const struct {
    const char *stem;
    keytrim_curve_kind kind;
} kinds[] = {
    {"m_LocalPosition", KEYTRIM_CURVE_POSITION},
    {"m_LocalRotation", KEYTRIM_CURVE_QUATERNION},
    {"m_LocalScale", KEYTRIM_CURVE_SCALE},
    {"localEulerAngles", KEYTRIM_CURVE_EULER},
    {"localEulerAnglesRaw", KEYTRIM_CURVE_EULER},
    {"localEulerAnglesBaked", KEYTRIM_CURVE_EULER},
    {"m_LocalEulerAngles", KEYTRIM_CURVE_EULER},
    {"m_LocalEulerAnglesHint", KEYTRIM_CURVE_EULER},
    {"RootT", KEYTRIM_CURVE_POSITION},
    {"RootQ", KEYTRIM_CURVE_QUATERNION},
    {"MotionT", KEYTRIM_CURVE_POSITION},
    {"MotionQ", KEYTRIM_CURVE_QUATERNION},
    {"LeftFootT", KEYTRIM_CURVE_POSITION},
    {"LeftFootQ", KEYTRIM_CURVE_QUATERNION},
    {"RightFootT", KEYTRIM_CURVE_POSITION},
    {"RightFootQ", KEYTRIM_CURVE_QUATERNION},
    {"LeftHandT", KEYTRIM_CURVE_POSITION},
    {"LeftHandQ", KEYTRIM_CURVE_QUATERNION},
    {"RightHandT", KEYTRIM_CURVE_POSITION},
    {"RightHandQ", KEYTRIM_CURVE_QUATERNION},
    {"m_IsActive", KEYTRIM_CURVE_TOGGLE},
    {"m_Enabled", KEYTRIM_CURVE_TOGGLE},
    {"m_SortingOrder", KEYTRIM_CURVE_INTEGER},
};

/* Globs over attributes that are floats whatever their values. */
static const char *const floats[] = {"*.[xyzwrgba]", "blendShape.*", "material.*", "m_Alpha",
                                     "m_Intensity",  "m_Volume",     "m_Weight"};

bool kt_kind_takes_width(keytrim_curve_kind kind, uint32_t width) {
    switch (kind) {
    case KEYTRIM_CURVE_POSITION:
    case KEYTRIM_CURVE_EULER:
    case KEYTRIM_CURVE_SCALE:
        return width <= 3;
    case KEYTRIM_CURVE_QUATERNION:
        return width == 1 || width == 4;
    case KEYTRIM_CURVE_TOGGLE:
    case KEYTRIM_CURVE_REFERENCE:
        return width == 1;
    default:
        return width <= KT_CURVE_WIDTH;
    }
}

static bool is_whole(const kt_curve *curve) {
    for (uint32_t i = 0; i < curve->count; i++) {
        if (curve->values[i] != floorf(curve->values[i])) {
            return false;
        }
    }
    return true;
}

keytrim_curve_kind kt_attribute_kind(const char *attribute, const kt_curve *curve) {
    int axis = 0;
    const size_t length = kt_attribute_stem(attribute, &axis);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strncmp(kinds[i].stem, attribute, length) == 0 && !kinds[i].stem[length] &&
            kt_kind_takes_width(kinds[i].kind, curve->width)) {
            return kinds[i].kind;
        }
    }
    bool integer = curve->width == 1 && is_whole(curve);
    for (size_t i = 0; integer && i < sizeof floats / sizeof *floats; i++) {
        integer = !kt_glob_match(floats[i], attribute);
    }
    return integer ? KEYTRIM_CURVE_INTEGER : KEYTRIM_CURVE_FLOAT;
}
