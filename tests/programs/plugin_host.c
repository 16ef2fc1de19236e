/* A program without C++ that loads own_new_plugin.cpp. */
#include "truth.h"
#include <dlfcn.h>

int main(int count, char **arguments) {
    void *library = count > 1 && !dlerror() ? dlopen(arguments[1], RTLD_NOW) : NULL;
    int (*uses_its_own)(void) = library ? (int (*)(void))dlsym(library, "uses_its_own") : NULL;
    truth("uses_its_own", uses_its_own && uses_its_own());
    return 0;
}
