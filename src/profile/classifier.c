#include "profile/classifier.h"

void classifier_deinit(struct classifier *classifier) {
    vector_deinit(&classifier->examples);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        map_deinit(&classifier->values[i]);
        map_deinit(&classifier->prefixes[i]);
    }
}

uint32_t classifier_add(struct classifier *classifier, const struct subject *subject) {
    uint32_t class = 1;
    for (size_t i = 0; i < classifier->keys.count; i++) {
        uint64_t identity = classifier->keys.keys[i]->identify(classifier->profile, subject);
        uint32_t value = map_number(&classifier->values[i], identity);
        class = i ? map_number(&classifier->prefixes[i], map_pair(class, value)) : value;
    }
    if (class > classifier->examples.count)
        vector_push(&classifier->examples, *subject);
    return class;
}
