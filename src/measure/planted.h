#include "measure/clip_pair.h"
