/* What the writer needs to know of its input, whatever the new keys are. */
#ifndef KT_GLTF_INVENTORY_H
#define KT_GLTF_INVENTORY_H

#include "gltf/references.h"
#include "gltf/weigh.h"

typedef struct kt_inventory {
    kt_references references;
    kt_cargo cargo;
} kt_inventory;

#endif
