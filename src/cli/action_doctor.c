#include "base/text.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "collect/doctor.h"
#include "export/otf2_library.h"
#include "report/terminal.h"
#include "view/assets.h"

#include <string.h>

enum {
    MARK_WIDTH = 2,
    TOPIC_WIDTH = 15,
    TEXT_INDENT = MARK_WIDTH + TOPIC_WIDTH
};

static void add_text(struct buffer *page, const struct report_style *style, const char *lead,
                     const char *text) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_append_text(&line, lead);
    text_append_printable(&line, text);
    terminal_append_wrapped(page, style, INK_PLAIN, TEXT_INDENT, buffer_text(&line));
}

static void add_detail(struct buffer *page, const struct report_style *style, const char *lead,
                       const char *text) {
    if (!text)
        return;
    terminal_repeat(page, " ", TEXT_INDENT);
    add_text(page, style, lead, text);
}

static void add_finding(struct buffer *page, const struct report_style *style,
                        const struct doctor_finding *finding) {
    const struct glyphs *glyphs = terminal_glyphs(style);
    terminal_append(page, style, finding->cost ? INK_YELLOW : INK_GREEN,
                    finding->cost ? glyphs->bad : glyphs->good);
    buffer_append_text(page, " ");
    terminal_append(page, style, INK_BOLD, finding->topic);
    terminal_repeat(page, " ", TOPIC_WIDTH - strlen(finding->topic));
    add_text(page, style, "", finding->state);
    add_detail(page, style, "Cost: ", finding->cost);
    add_detail(page, style, "Remedy: ", finding->remedy);
}

static struct doctor_finding check_browser_ui(void) {
    if (asset_find("index.html").name)
        return (struct doctor_finding){"Browser UI", "built in"};
    return (struct doctor_finding){
        "Browser UI", ASSETS_MISSING,
        .cost = "`sonde serve` has no page, and --format html does not work"};
}

static struct doctor_finding check_otf2(struct arena *arena) {
    struct error *error = otf2_library_load();
    if (!error)
        return (struct doctor_finding){"OTF2", "available"};
    const char *state = arena_copy_string(arena, error->message);
    error_destroy(error);
    return (struct doctor_finding){"OTF2", state, .cost = "`sonde export otf2` does not work"};
}

struct error *action_doctor(const struct invocation *invocation, int *exit_status) {
    (void)invocation;
    (void)exit_status;
    CLEANUP(doctor_deinit) struct doctor doctor;
    doctor_init(&doctor);
    vector_push(&doctor.findings, check_browser_ui());
    vector_push(&doctor.findings, check_otf2(&doctor.arena));
    struct report_style style = report_style_detect(stdout);
    CLEANUP(buffer_deinit) struct buffer page = {0};
    VECTOR_FOR_EACH (finding, &doctor.findings)
        add_finding(&page, &style, finding);
    TRY(output_print(buffer_text(&page)));
    if (!doctor.can_sample)
        return error_failure("nothing can be sampled here; mend perf or the timer, as said above");
    return NULL;
}
