/* Numbers subjects 1, 2, 3, ... so that those which agree in every key share a class. */
#pragma once

#include "base/map.h"
#include "profile/key.h"

/* Numbers one key's identities 1, 2, 3, ... as they first come. */
struct value_numbers {
    u32_vector small; /* by identity; 0 until it comes */
    struct map large;
    uint32_t count;
};

/* Set `profile` and `keys`, and zero the rest. */
struct classifier {
    const struct profile *profile;
    struct key_list keys;
    VECTOR(struct subject) examples; /* that of class N is at N - 1 */
    struct value_numbers values[KEY_COUNT];
    struct map prefixes[KEY_COUNT]; /* numbers the combinations up to each key */
};

void classifier_deinit(struct classifier *classifier);

uint32_t classifier_add(struct classifier *classifier, const struct subject *subject);
