#include "collect/cpu_quota.h"

#include "base/file.h"

#include <string.h>

enum {
    SETTING_SIZE_LIMIT = 4096
};

static uint32_t cores_of(long quota_us, long period_us) {
    return quota_us > 0 && period_us > 0 ? (uint32_t)MIN((quota_us - 1) / period_us + 1, UINT32_MAX)
                                         : UINT32_MAX;
}

static uint32_t read_version_1(const char *folder) {
    AUTO_FREE char *quota = memory_format("%s/cpu.cfs_quota_us", folder);
    AUTO_FREE char *period = memory_format("%s/cpu.cfs_period_us", folder);
    return cores_of(file_read_number(quota, 0), file_read_number(period, 0));
}

static uint32_t read_version_2(const char *folder) {
    AUTO_FREE char *path = memory_format("%s/cpu.max", folder);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!file_read(path, SETTING_SIZE_LIMIT, &text))
        return UINT32_MAX;
    char *rest = NULL;
    long quota_us = strtol(buffer_text(&text), &rest, 10);
    return cores_of(quota_us, strtol(rest, NULL, 10));
}

/* A group is bound by those above it too. A container may see its own group as the root. */
static uint32_t least_above(const char *mount, const char *group, uint32_t (*read)(const char *)) {
    AUTO_FREE char *folder = memory_format("%s%s", mount, group);
    uint32_t cores = read(folder);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        uint32_t above = read(folder);
        cores = MIN(cores, above);
    }
    return cores;
}

uint32_t cpu_quota_cores(const char *groups, const char *root) {
    AUTO_FREE char *lines = memory_copy_string(groups);
    AUTO_FREE char *cpu_mount = memory_format("%s/cpu", root);
    uint32_t cores = UINT32_MAX;
    for (char *rest = lines; rest;) {
        char *group = strsep(&rest, "\n");
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        uint32_t allowed = *controllers ? UINT32_MAX : least_above(root, group, read_version_2);
        while (controllers)
            if (strcmp(strsep(&controllers, ","), "cpu") == 0)
                allowed = least_above(cpu_mount, group, read_version_1);
        cores = MIN(cores, allowed);
    }
    return cores;
}
