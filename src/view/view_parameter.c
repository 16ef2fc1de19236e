#include "view/view.h"

#include <string.h>

const char *view_parameter(const view_parameters *parameters, const char *name) {
    VECTOR_FOR_EACH (parameter, parameters)
        if (strcmp(parameter->name, name) == 0)
            return parameter->value;
    return NULL;
}
