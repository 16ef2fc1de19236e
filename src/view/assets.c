#include "view/assets.h"

#include <string.h>

#ifdef SONDE_WEB_DIRECTORY

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" SONDE_WEB_DIRECTORY "/" file           \
            "\"\n" #symbol "_end: .byte 0\n.popsection");                                          \
    __attribute__((visibility("hidden"))) extern const uint8_t symbol[],                           \
        symbol##_end[] /* NOLINT(bugprone-macro-parentheses) */
#define CONTENT(symbol)                                                                            \
    { symbol, (uintptr_t)symbol##_end - (uintptr_t)(symbol) }

EMBED(index_html, "index.html");
EMBED(icon_svg, "icon.svg");
EMBED(app_js, "app.js");
EMBED(app_css, "app.css");
EMBED(report_js, "report.js");
EMBED(report_css, "report.css");

struct asset asset_find(const char *name) {
    const struct asset assets[] = {
        {"index.html", "text/html; charset=utf-8", CONTENT(index_html)},
        {"icon.svg", "image/svg+xml", CONTENT(icon_svg)},
        {"app.js", "text/javascript; charset=utf-8", CONTENT(app_js)},
        {"app.css", "text/css; charset=utf-8", CONTENT(app_css)},
        {"report.js", "text/javascript; charset=utf-8", CONTENT(report_js)},
        {"report.css", "text/css; charset=utf-8", CONTENT(report_css)},
    };
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (strcmp(assets[i].name, name) == 0)
            return assets[i];
    return (struct asset){0};
}

#else

struct asset asset_find(const char *name) {
    (void)name;
    return (struct asset){0};
}

#endif
