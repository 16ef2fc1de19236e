#include "store/name_template.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>

#define SUFFIX_FIELD "{at}"

struct name_template name_template_parse(const char *template) {
    /* One @ in a parent is part of its name (/home/me@site), and not a number. */
    const char *at = strchr(file_base_name(template), '@');
    if (!at)
        at = strstr(template, "@@");
    if (!at)
        return (struct name_template){.after = template};
    const char *name = at;
    while (name > template && name[-1] != '/')
        name--;
    int digits = (int)strspn(at, "@");
    return (struct name_template){memory_format("%.*s", (int)(name - template), template),
                                  memory_format("%.*s", (int)(at - name), name), digits,
                                  at + digits};
}

void name_template_deinit(struct name_template *numbering) {
    free(numbering->parent);
    free(numbering->before);
}

/* Matches a name against one component of a template, in which {at} stands for any suffix. Returns
 * the rest of the name, or NULL. */
static const char *match_part(const char *name, const char *part) {
    while (*part && *part != '/') {
        if (text_starts_with(part, SUFFIX_FIELD)) {
            part += strlen(SUFFIX_FIELD);
            while (islower((unsigned char)*name))
                name++;
        } else if (*part++ != *name++) {
            return NULL;
        }
    }
    return name;
}

long name_template_number(const struct name_template *numbering, const char *name) {
    name = match_part(name, numbering->before);
    size_t digits = name ? strspn(name, "0123456789") : 0;
    if (!digits || digits > 9)
        return -1;
    const char *rest = match_part(name + digits, numbering->after);
    return rest && !*rest ? strtol(name, NULL, 10) : -1;
}

char *name_template_fill(const char *template, const char *suffix) {
    struct buffer path = {0};
    for (const char *field; (field = strstr(template, SUFFIX_FIELD));) {
        buffer_format(&path, "%.*s%s", (int)(field - template), template, suffix);
        template = field + strlen(SUFFIX_FIELD);
    }
    buffer_append_text(&path, template);
    return buffer_text(&path);
}

char *name_template_path(const struct name_template *numbering, long number, const char *suffix) {
    if (!numbering->digits)
        return name_template_fill(numbering->after, suffix);
    AUTO_FREE char *numbered = memory_format("%s%s%0*ld%s", numbering->parent, numbering->before,
                                             numbering->digits, number, numbering->after);
    return name_template_fill(numbered, suffix);
}

bool name_template_list(const char *path, struct interner *names) {
    DIR *directory = opendir(*path ? path : ".");
    if (!directory)
        return false;
    for (struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            interner_add(names, entry->d_name);
    closedir(directory);
    return true;
}

char *name_template_trim(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return memory_format("%.*s", (int)length, path);
}
