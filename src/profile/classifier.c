#include "profile/classifier.h"

/* Most identities are ids below this. An array of them stays in the cache longer than a map. */
#define SMALL_IDENTITY_LIMIT (1U << 18)

void classifier_deinit(struct classifier *classifier) {
    vector_deinit(&classifier->examples);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        vector_deinit(&classifier->values[i].small);
        map_deinit(&classifier->values[i].large);
        map_deinit(&classifier->prefixes[i]);
    }
}

static uint32_t number_value(struct value_numbers *numbers, uint64_t identity) {
    uint32_t number = 0;
    if (identity >= SMALL_IDENTITY_LIMIT) {
        number = map_intern(&numbers->large, identity, numbers->count + 1);
    } else {
        if (identity >= numbers->small.count)
            vector_resize(&numbers->small, identity + 1);
        uint32_t *known = &numbers->small.items[identity];
        number = *known = *known ? *known : numbers->count + 1;
    }
    numbers->count = MAX(numbers->count, number);
    return number;
}

uint32_t classifier_add(struct classifier *classifier, const struct subject *subject) {
    uint32_t class = 1;
    for (size_t i = 0; i < classifier->keys.count; i++) {
        uint64_t identity = classifier->keys.keys[i]->identify(classifier->profile, subject);
        uint32_t value = number_value(&classifier->values[i], identity);
        class = i ? map_number(&classifier->prefixes[i], map_pair(class, value)) : value;
    }
    if (class > classifier->examples.count)
        vector_push(&classifier->examples, *subject);
    return class;
}
