// A library for a program without C++. Its blocks must come from its own operator new.
#include <cstddef>

static char room[64];

void *operator new(size_t) {
    return room;
}
void operator delete(void *) noexcept {
}

extern "C" int uses_its_own() {
    void *(*volatile allocate)(size_t) = operator new;
    return allocate(8) == room;
}
