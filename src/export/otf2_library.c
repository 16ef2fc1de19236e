#include "export/otf2_library.h"

#ifdef SONDE_OTF2_LIBRARY
#include "base/file.h"

#include <dlfcn.h>

struct otf2_library otf2;

struct error *otf2_library_load(void) {
#define OTF2_LIBRARY_SYMBOL(name) {"OTF2_" #name, (void **)&otf2.name},
    const struct {
        const char *name;
        void **address;
    } symbols[] = {OTF2_LIBRARY_FUNCTIONS(OTF2_LIBRARY_SYMBOL)};
    /* The bare name finds the tarball's own copy. */
    void *library = dlopen(file_base_name(SONDE_OTF2_LIBRARY), RTLD_NOW);
    if (!library)
        library = dlopen(SONDE_OTF2_LIBRARY, RTLD_NOW);
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        *symbols[i].address = library ? dlsym(library, symbols[i].name) : NULL;
        if (!*symbols[i].address)
            return error_failure("cannot load the OTF2 library (%s); install it", dlerror());
    }
    return NULL;
}
#else
struct error *otf2_library_load(void) {
    return error_failure("Sonde was built without OTF2; install version 3 of that library "
                         "(libopen-trace-format2-dev) and build again");
}
#endif
