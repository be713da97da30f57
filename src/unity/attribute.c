/* Infers what a float curve animates from its attribute name and its values. */
#include "unity/unity.h"

#include <math.h>
#include <string.h>

#include "base/glob.h"
#include "base/list.h"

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

/* HumanTrait's default limits, by the name that a clip gives each muscle after its side. */
static const struct {
    const char *glob;
    double degrees;
} muscles[] = {
    {"Spine *-*", 40},
    {"Chest *-*", 40},
    {"UpperChest *-*", 20},
    {"Neck *-*", 40},
    {"Head *-*", 40},
    {"Jaw Close", 10},
    {"Jaw Left-Right", 10},
    {" Eye Down-Up", 15},
    {" Eye In-Out", 20},
    {" Upper Leg Front-Back", 90},
    {" Upper Leg *In-Out", 60},
    {" Lower Leg Stretch", 80},
    {" Lower Leg Twist In-Out", 90},
    {" Foot Up-Down", 50},
    {" Foot Twist In-Out", 30},
    {" Toes Up-Down", 50},
    {" Shoulder Down-Up", 30},
    {" Shoulder Front-Back", 15},
    {" Arm Twist In-Out", 90},
    {" Arm *-*", 100},
    {" Forearm Stretch", 80},
    {" Forearm Twist In-Out", 90},
    {" Hand Down-Up", 80},
    {" Hand In-Out", 40},
    {"Hand.Thumb.1 Stretched", 20},
    {"Hand.Thumb.Spread", 25},
    {"Hand.Thumb.[23] Stretched", 40},
    {"Hand.*.1 Stretched", 50},
    {"Hand.*.[23] Stretched", 45},
    {"Hand.Middle.Spread", 7.5},
    {"Hand.Ring.Spread", 7.5},
    {"Hand.*.Spread", 20},
};

static const char *const node_movers[] = {
    "m_LocalPosition.?",    "m_LocalRotation.?", "m_LocalScale.?", "localEulerAngles*.?",
    "m_AnchoredPosition.?", "m_AnchorM??.?",     "m_Pivot.?",      "m_SizeDelta.?"};

static bool matches_any(const char *const *globs, size_t count, const char *attribute) {
    bool matches = false;
    for (size_t i = 0; !matches && i < count; i++) {
        matches = kt_glob_match(globs[i], attribute);
    }
    return matches;
}

double kt_muscle_degrees(const char *attribute) {
    const size_t side = strncmp(attribute, "Left", 4) == 0    ? 4
                        : strncmp(attribute, "Right", 5) == 0 ? 5
                                                              : 0;
    for (size_t i = 0; i < KT_COUNT_OF(muscles); i++) {
        if (attribute[side] == muscles[i].glob[0] &&
            kt_glob_match(muscles[i].glob, attribute + side)) {
            return muscles[i].degrees;
        }
    }
    return 0;
}

bool kt_attribute_moves_node(const char *attribute) {
    return matches_any(node_movers, KT_COUNT_OF(node_movers), attribute);
}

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
    for (size_t i = 0; i < KT_COUNT_OF(kinds); i++) {
        if (strncmp(kinds[i].stem, attribute, length) == 0 && !kinds[i].stem[length] &&
            kt_kind_takes_width(kinds[i].kind, curve->width)) {
            return kinds[i].kind;
        }
    }
    const bool integer = curve->width == 1 && is_whole(curve) &&
                         kt_muscle_degrees(attribute) == 0 &&
                         !matches_any(floats, KT_COUNT_OF(floats), attribute);
    return integer ? KEYTRIM_CURVE_INTEGER : KEYTRIM_CURVE_FLOAT;
}
