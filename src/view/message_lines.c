/* The messages among a page of ranks in a range of time, or an even sample of them. */
#include "trace/match.h"
#include "view/rank_page.h"

#define LINE_LIMIT 1000
#define EVENT_LIMIT 10000000

struct line {
    uint32_t sender, receiver, tag;
    uint64_t sent_ns, received_ns, bytes;
};

struct lines {
    const struct rank_page *page;
    VECTOR(struct line) kept;
    uint64_t count, random;
};

/* Reservoir sampling, since every n-th message would fall in step with the program's own cycle. */
static void take_message(void *context, const struct trace_message *message) {
    struct lines *lines = context;
    const struct trace_side *send = message->send, *receive = message->receive;
    struct line line = {send->start.rank,     receive->start.rank,    message->tag,
                        send->start.begin_ns, receive->finish.end_ns, message->bytes};
    if (!receive->finish.thread || line.sent_ns >= lines->page->to_ns ||
        line.received_ns < lines->page->from_ns)
        return;
    lines->random = lines->random * UINT64_C(6364136223846793005) + 1;
    uint64_t place = (lines->random >> 24) % ++lines->count;
    if (lines->kept.count < LINE_LIMIT)
        vector_push(&lines->kept, line);
    else if (place < LINE_LIMIT)
        lines->kept.items[place] = line;
}

/* Which send goes with which receive depends on their two ranks alone, so the others stay unread.
 */
static struct error *match_page(struct lines *lines) {
    const struct rank_page *page = lines->page;
    struct result narrowed = *page->result;
    AUTO_FREE struct result_thread *threads =
        memory_allocate(narrowed.threads.count, sizeof *threads);
    for (size_t id = 0; id < narrowed.threads.count; id++) {
        threads[id] = narrowed.threads.items[id];
        if (!page->tracks[id])
            threads[id].last_trace_block = 0;
    }
    narrowed.threads.items = threads;
    return trace_match(&narrowed, &(struct trace_match_options){page->from_ns, page->to_ns},
                       &(struct trace_visitor){lines, .message = take_message}, NULL);
}

static void put_line(struct buffer *json, const struct line *line) {
    json_open(json, NULL, '{');
    json_put_integer(json, "sender", line->sender);
    json_put_integer(json, "receiver", line->receiver);
    json_put_seconds(json, "sent_s", line->sent_ns);
    json_put_seconds(json, "received_s", line->received_ns);
    json_put_integer(json, "bytes", (int64_t)line->bytes);
    json_put_integer(json, "tag", line->tag);
    json_close(json, '}');
}

static void lines_deinit(struct lines *lines) {
    vector_deinit(&lines->kept);
}

struct error *message_lines_view(struct query *query, struct buffer *json) {
    CLEANUP(rank_page_deinit) struct rank_page page = {0};
    TRY(rank_page_init(&page, query));
    CLEANUP(lines_deinit) struct lines lines = {&page};
    json_open(json, NULL, '{');
    if (rank_page_count_events(&page, 0) > EVENT_LIMIT) {
        json_put_null(json, "count");
    } else {
        TRY(match_page(&lines));
        json_put_integer(json, "count", (int64_t)lines.count);
    }
    json_open(json, "messages", '[');
    VECTOR_FOR_EACH (line, &lines.kept)
        put_line(json, line);
    json_close(json, ']');
    json_close(json, '}');
    return NULL;
}
