/* The first column has, for each event, its slot, a set of the fields that differ from the slot's,
 * and those fields. The others have the time since the last call's end, and the call's duration. */
#include "store/trace.h"

#define TIME_LIMIT_NS (UINT64_C(1) << 62)

enum {
    FIELDS,
    GAPS,
    DURATIONS
};

enum {
    NEW_SITE = 1 << 0, /* stack, function and kind */
    NEW_COMMUNICATOR = 1 << 1,
    NEW_PEER = 1 << 2,
    NEW_TAG = 1 << 3,
    NEW_BYTES = 1 << 4,
    HAS_REQUEST = 1 << 5,
    CONTINUES = 1 << 6,
    FOLLOWS_GAP = 1 << 7,
};

void trace_encoder_deinit(struct trace_encoder *encoder) {
    for (size_t i = 0; i < TRACE_COLUMN_COUNT; i++)
        buffer_deinit(&encoder->columns[i]);
}

static inline uint8_t *put(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out = (uint8_t)value;
    return out + 1;
}

static inline uint64_t zigzag(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline uint64_t unzigzag(uint64_t value) {
    return value >> 1 ^ -(value & 1);
}

static inline uint8_t *room_in(struct buffer *column) {
    enum {
        LONGEST_EVENT = 64
    };
    return column->capacity - column->size >= LONGEST_EVENT ? column->bytes + column->size
                                                            : buffer_reserve(column, LONGEST_EVENT);
}

/* Whether a time takes one byte or two cannot be predicted, so there is no branch on that. */
static inline void put_in(struct buffer *column, uint64_t value) {
    uint8_t *out = room_in(column);
    size_t size = column->size;
    if (value < 1 << 14) {
        bool is_long = value >= 0x80;
        out[0] = (uint8_t)(value | (unsigned)is_long << 7);
        out[1] = (uint8_t)(value >> 7);
        column->size = size + 1 + is_long;
    } else {
        column->size = size + (size_t)(put(out, value) - out);
    }
}

static inline unsigned differences(const struct trace_event *event,
                                   const struct trace_event *last) {
    bool same_site = event->stack == last->stack && event->function == last->function &&
                     event->kind == last->kind;
    return (same_site ? 0 : NEW_SITE) |
           (event->communicator != last->communicator ? NEW_COMMUNICATOR : 0) |
           (event->peer != last->peer ? NEW_PEER : 0) | (event->tag != last->tag ? NEW_TAG : 0) |
           (event->bytes != last->bytes ? NEW_BYTES : 0) | (event->request ? HAS_REQUEST : 0);
}

void trace_encode(struct trace_encoder *encoder, const struct trace_event *event) {
    struct trace_memory *memory = &encoder->memory;
    uint32_t slot =
        (event->stack * 31 + event->function * 7 + event->kind) * UINT32_C(0x9e3779b1) >> 26;
    struct trace_event *last = &memory->slots[slot];
    bool continues =
        event->continues && event->begin_ns == memory->begin_ns && event->end_ns == memory->end_ns;
    unsigned set = differences(event, last) | (continues ? CONTINUES : 0) |
                   (event->follows_gap ? FOLLOWS_GAP : 0);
    uint8_t *out = room_in(&encoder->columns[FIELDS]);
    *out++ = (uint8_t)slot;
    out = put(out, set);
    if (set & NEW_SITE)
        out = put(put(put(out, event->stack), event->function), event->kind);
    if (set & NEW_COMMUNICATOR)
        out = put(out, event->communicator);
    if (set & NEW_PEER)
        out = put(out, zigzag((int32_t)(event->peer - last->peer)));
    if (set & NEW_TAG)
        out = put(out, zigzag((int32_t)(event->tag - last->tag)));
    if (set & NEW_BYTES)
        out = put(out, event->bytes);
    if (set & HAS_REQUEST) {
        out = put(out, zigzag((int32_t)(event->request - memory->request)));
        memory->request = event->request;
    }
    encoder->columns[FIELDS].size = (size_t)(out - encoder->columns[FIELDS].bytes);
    if (!continues) {
        uint64_t end_ns = MAX(event->begin_ns, event->end_ns);
        put_in(&encoder->columns[GAPS], zigzag((int64_t)(event->begin_ns - memory->end_ns)));
        put_in(&encoder->columns[DURATIONS], end_ns - event->begin_ns);
        memory->begin_ns = event->begin_ns;
        memory->end_ns = end_ns;
    }
    if (set)
        *last = *event;
    encoder->first_ns = encoder->count++ ? encoder->first_ns : event->begin_ns;
}

void trace_encoder_take(struct trace_encoder *encoder, struct buffer *out) {
    buffer_put_uleb(out, encoder->count);
    for (size_t i = 0; i < TRACE_COLUMN_COUNT; i++) {
        buffer_put_span(out, buffer_span(&encoder->columns[i]));
        encoder->columns[i].size = 0;
    }
    encoder->memory = (struct trace_memory){0};
    encoder->count = 0;
}

void trace_decoder_init(struct trace_decoder *decoder, struct cursor *piece) {
    *decoder = (struct trace_decoder){.left = cursor_uleb(piece)};
    for (size_t i = 0; i < TRACE_COLUMN_COUNT; i++)
        decoder->columns[i] = cursor_at(cursor_span(piece), 0);
    decoder->failed = piece->failed;
}

static inline void decode_fields(struct cursor *in, unsigned set, struct trace_event *slot) {
    if (set & NEW_SITE) {
        slot->stack = (uint32_t)cursor_uleb(in);
        slot->function = (uint32_t)cursor_uleb(in);
        uint64_t kind = cursor_uleb(in);
        slot->kind = kind < TRACE_KIND_COUNT ? (uint8_t)kind : TRACE_CALL;
    }
    if (set & NEW_COMMUNICATOR)
        slot->communicator = (uint32_t)cursor_uleb(in);
    if (set & NEW_PEER)
        slot->peer += (uint32_t)unzigzag(cursor_uleb(in));
    if (set & NEW_TAG)
        slot->tag += (uint32_t)unzigzag(cursor_uleb(in));
    if (set & NEW_BYTES)
        slot->bytes = cursor_uleb(in);
}

bool trace_decode(struct trace_decoder *decoder, struct trace_event *event) {
    if (!decoder->left || decoder->failed)
        return false;
    decoder->left--;
    struct trace_memory *memory = &decoder->memory;
    struct cursor *in = &decoder->columns[FIELDS];
    struct trace_event *slot = &memory->slots[cursor_uleb(in) % TRACE_SLOT_COUNT];
    unsigned set = (unsigned)cursor_uleb(in);
    decode_fields(in, set, slot);
    *event = *slot;
    event->request = set &HAS_REQUEST ? memory->request += (uint32_t)unzigzag(cursor_uleb(in)) : 0;
    event->continues = set & CONTINUES;
    event->follows_gap = set & FOLLOWS_GAP;
    if (!event->continues) {
        memory->begin_ns = memory->end_ns + unzigzag(cursor_uleb(&decoder->columns[GAPS]));
        memory->end_ns = memory->begin_ns + cursor_uleb(&decoder->columns[DURATIONS]);
    }
    event->begin_ns = memory->begin_ns;
    event->end_ns = memory->end_ns;
    decoder->failed = in->failed || decoder->columns[GAPS].failed ||
                      decoder->columns[DURATIONS].failed || event->end_ns >= TIME_LIMIT_NS ||
                      event->begin_ns > event->end_ns;
    return !decoder->failed;
}
