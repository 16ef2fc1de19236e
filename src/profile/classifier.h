/* Numbers subjects 1, 2, 3, ... so that those which agree in every key share a class. */
#pragma once

#include "base/map.h"
#include "profile/key.h"

/* Set `profile` and `keys`, and zero the rest. */
struct classifier {
    const struct profile *profile;
    struct key_list keys;
    VECTOR(struct subject) examples; /* that of class N is at N - 1 */
    struct map values[KEY_COUNT];    /* numbers each key's identities */
    struct map prefixes[KEY_COUNT];  /* numbers the combinations up to each key */
};

void classifier_deinit(struct classifier *classifier);

uint32_t classifier_add(struct classifier *classifier, const struct subject *subject);
