#include "roofs/roofs.h"

void roofs_record(struct result *result, bool measures_again) {
    (void)measures_again;
    vector_resize(&result->roofs, 1);
}
