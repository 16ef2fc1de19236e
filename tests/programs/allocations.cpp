// Every form of new and delete, a failure of each kind, and a container.
#include "truth.h"
#include <cstdint>
#include <cstdlib>
#include <list>
#include <new>

static volatile size_t too_large = SIZE_MAX / 2;

static inline void *seen(void *block) {
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

extern "C" OUTLINE void fails() {
    if (seen(operator new(too_large, std::nothrow)))
        abort();
    try {
        seen(operator new(too_large));
    } catch (const std::bad_alloc &) {
        return;
    }
    abort();
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses the blocks in `seen`
extern "C" OUTLINE void forms() {
    constexpr std::align_val_t line{64};
    operator delete(seen(operator new(1)));
    operator delete[](seen(operator new[](10)));
    operator delete(seen(operator new(100, std::nothrow)), std::nothrow);
    operator delete[](seen(operator new[](1000, std::nothrow)), std::nothrow);
    operator delete(seen(operator new(64, line)), line);
    operator delete[](seen(operator new[](640, line)), line);
    operator delete(seen(operator new(6400, line, std::nothrow)), line, std::nothrow);
    operator delete[](seen(operator new[](6400000, line, std::nothrow)), line);
    seen(nullptr);
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

extern "C" OUTLINE void fills_a_list() {
    struct item {
        char bytes[240];
    };
    for (int round = 0; round < 300; round++) {
        std::list<item> items(1000);
        seen(&items);
    }
}

int main(int count, char **) {
    if (count == 1)
        fails();
    forms();
    fills_a_list();
}
