#include "store/members.h"

#include <stdlib.h>
#include <string.h>

bool members_next_run(const char **text, struct members_run *run) {
    const char *start = *text + strspn(*text, ",|");
    if (*start < '0' || *start > '9')
        return false;
    char *rest = NULL;
    unsigned long from = strtoul(start, &rest, 10);
    unsigned long to = *rest == '-' ? strtoul(rest + 1, &rest, 10) : from;
    if (MAX(from, to) > INT32_MAX)
        return false;
    *text = rest;
    *run = (struct members_run){(uint32_t)from, (uint32_t)to};
    return true;
}
