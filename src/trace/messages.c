#include "trace/messages.h"

struct mailbox {
    struct map requests; /* to transfers that are not settled */
    uint32_t wildcards;  /* among them */
    u32_vector held_up;  /* channels whose next receive was posted after a wildcard that fits */
};

void messages_init(struct messages *messages, struct walk *walk) {
    *messages = (struct messages){
        walk, .mailboxes = memory_allocate(walk->ranks.count, sizeof(struct mailbox))};
}

void messages_deinit(struct messages *messages) {
    for (size_t rank = 0; rank < messages->walk->ranks.count; rank++) {
        map_deinit(&messages->mailboxes[rank].requests);
        vector_deinit(&messages->mailboxes[rank].held_up);
    }
    free(messages->mailboxes);
    channels_deinit(&messages->channels);
}

static struct transfer *transfer_at(const struct messages *messages, uint32_t id) {
    return id ? &messages->channels.transfers.items[id] : NULL;
}

static bool is_wild(const struct envelope *envelope) {
    return envelope->sender == TRACE_ANY || envelope->tag == TRACE_ANY;
}

static void discard(struct messages *messages, uint32_t id) {
    const struct transfer *transfer = &messages->channels.transfers.items[id];
    channels_dequeue(&messages->channels, id);
    walk_drop(messages->walk, &transfer->side.start);
    walk_drop(messages->walk, &transfer->side.finish);
    walk_drop(messages->walk, &transfer->probe);
    channels_free_transfer(&messages->channels, id);
}

static void give_up(struct messages *messages, uint32_t id) {
    struct walk *walk = messages->walk;
    const struct transfer *transfer = &messages->channels.transfers.items[id];
    const struct envelope *envelope = &messages->channels.list.items[transfer->channel].envelope;
    struct trace_unmatched unmatched = {TRACE_SEND,         &transfer->side,
                                        transfer->bytes,    transfer->communicator,
                                        envelope->receiver, envelope->tag};
    uint64_t *count = &walk->counts.unreceived;
    if (!transfer->is_send) {
        bool came = transfer->side.finish.thread;
        unmatched.kind = came ? TRACE_RECEIVE : TRACE_POST_RECEIVE;
        unmatched.peer = envelope->sender;
        count = came ? &walk->counts.unsent : &walk->counts.unanswered;
    }
    if (walk_overlaps(walk, transfer->side.start.begin_ns, walk_side_end_ns(&transfer->side))) {
        ++*count;
        if (walk->visitor->unmatched)
            walk->visitor->unmatched(walk->visitor->context, &unmatched);
    }
    discard(messages, id);
}

static void hand_out(struct walk *walk, const struct transfer *send, const struct transfer *receive,
                     uint32_t tag, bool is_doubtful) {
    uint64_t sent_ns = send->side.start.begin_ns;
    uint64_t begin_ns = MIN(sent_ns, receive->side.start.begin_ns);
    bool was_probed = receive->probe.thread && sent_ns <= receive->probe.end_ns;
    if (!walk_overlaps(walk, was_probed ? MIN(begin_ns, receive->probe.begin_ns) : begin_ns,
                       MAX(walk_side_end_ns(&send->side), walk_side_end_ns(&receive->side))))
        return;
    walk->counts.messages++;
    walk->counts.doubtful += is_doubtful;
    walk->counts.reversed += receive->side.finish.thread && receive->side.finish.end_ns < sent_ns;
    if (walk->visitor->message && !(is_doubtful && walk->options->rough_shifts_ns))
        walk->visitor->message(walk->visitor->context,
                               &(struct trace_message){&send->side, &receive->side,
                                                       was_probed ? &receive->probe : NULL,
                                                       send->bytes, send->communicator, tag});
}

/* Takes at least one of the two at the front, or returns false. After a gap, order alone no longer
 * tells: a send from before the gap's end is passed over if the next could be the one. */
static bool pair_up(struct messages *messages, const struct channel *channel,
                    const struct walk_rank *sender, const struct walk_rank *receiver) {
    uint32_t send_id = channel->sends.first, receive_id = channel->receives.first;
    const struct transfer *all = messages->channels.transfers.items;
    const struct transfer *send = &all[send_id], *receive = &all[receive_id];
    const struct trace_call *finish = &receive->side.finish;
    uint64_t sent_ns = send->side.start.begin_ns;
    bool send_follows_gap = sender->gap_end_ns && sent_ns > sender->gap_begin_ns;
    bool receive_follows_gap =
        receiver->gap_end_ns && receive->side.start.begin_ns > receiver->gap_begin_ns;
    bool may_be_stale = receive_follows_gap && walk_gap_swallowed(receiver, sender, sent_ns);
    if (may_be_stale && !send->next && sender->open_lanes)
        return false;
    if (may_be_stale && send->next &&
        all[send->next].side.start.begin_ns <= walk_side_end_ns(&receive->side)) {
        give_up(messages, send_id);
    } else if (send_follows_gap && finish->thread && finish->end_ns < sent_ns) {
        give_up(messages, receive_id);
    } else {
        hand_out(messages->walk, send, receive, channel->envelope.tag,
                 send_follows_gap || receive_follows_gap);
        discard(messages, send_id);
        discard(messages, receive_id);
    }
    return true;
}

static bool follows_wildcard(const struct messages *messages, const struct channel *channel) {
    uint64_t order = messages->channels.transfers.items[channel->receives.first].order;
    for (unsigned wild = 1; wild <= 3; wild++) {
        struct envelope pattern = channel->envelope;
        pattern.sender = wild & 1 ? TRACE_ANY : pattern.sender;
        pattern.tag = wild & 2 ? TRACE_ANY : pattern.tag;
        const struct channel *other =
            &messages->channels.list.items[channels_find(&messages->channels, &pattern)];
        const struct transfer *first = transfer_at(messages, other->receives.first);
        if (first && first->order < order)
            return true;
    }
    return false;
}

static bool has_ended(const struct walk_rank *rank) {
    return !rank || !rank->open_lanes;
}

/* Hands out all that has become certain on a channel. */
static void drain(struct messages *messages, uint32_t id) {
    struct channel *channel = &messages->channels.list.items[id];
    const struct walk_rank *sender = walk_find_rank(messages->walk, channel->envelope.sender);
    const struct walk_rank *receiver = walk_find_rank(messages->walk, channel->envelope.receiver);
    for (;;) {
        const struct transfer *send = transfer_at(messages, channel->sends.first);
        const struct transfer *receive = transfer_at(messages, channel->receives.first);
        if ((send && !send->is_settled) || (receive && !receive->is_settled))
            break;
        if (send && receive && sender && receiver) {
            struct mailbox *mailbox = &messages->mailboxes[receiver - messages->walk->ranks.items];
            if (mailbox->wildcards && follows_wildcard(messages, channel)) {
                if (!channel->is_held_up)
                    vector_push(&mailbox->held_up, id);
                channel->is_held_up = true;
                break;
            }
            if (!pair_up(messages, channel, sender, receiver))
                break;
        } else if (send && has_ended(receiver)) {
            give_up(messages, channel->sends.first);
        } else if (receive && has_ended(sender)) {
            give_up(messages, channel->receives.first);
        } else {
            break;
        }
    }
    channels_tidy(&messages->channels, id);
}

static void retry_held_up(struct messages *messages, struct mailbox *mailbox) {
    CLEANUP(vector_deinit) u32_vector held_up = mailbox->held_up;
    mailbox->held_up = (u32_vector){0};
    VECTOR_FOR_EACH (id, &held_up) {
        messages->channels.list.items[*id].is_held_up = false;
        drain(messages, *id);
    }
}

static struct envelope envelope_of(const struct messages *messages, const struct trace_call *call,
                                   const struct trace_event *event) {
    bool is_send = event->kind == TRACE_SEND;
    return (struct envelope){messages->walk->result->objects.items[event->communicator].address,
                             is_send ? call->rank : event->peer, is_send ? event->peer : call->rank,
                             event->tag};
}

static uint32_t take_request(struct mailbox *mailbox, uint32_t request) {
    uint32_t id = request ? map_get(&mailbox->requests, request) : 0;
    if (id)
        map_remove(&mailbox->requests, request);
    return id;
}

/* Ends a request of which no message is known: a cancelled one is discarded. */
static void withdraw(struct messages *messages, struct mailbox *mailbox, uint32_t id,
                     void (*end)(struct messages *messages, uint32_t id)) {
    const struct transfer *transfer = &messages->channels.transfers.items[id];
    uint32_t channel = transfer->channel;
    bool was_wild = !transfer->is_send && is_wild(&messages->channels.list.items[channel].envelope);
    end(messages, id);
    drain(messages, channel);
    mailbox->wildcards -= was_wild;
    if (was_wild)
        retry_held_up(messages, mailbox);
}

static void start(struct messages *messages, struct mailbox *mailbox, const struct trace_call *call,
                  const struct trace_event *event, const struct trace_call *probe) {
    bool is_open =
        event->kind == TRACE_POST_RECEIVE || (event->kind == TRACE_SEND && event->request);
    uint32_t id = channels_add_transfer(&messages->channels);
    struct transfer *transfer = &messages->channels.transfers.items[id];
    transfer->side.start = walk_hold(messages->walk, call);
    if (!is_open)
        transfer->side.finish = walk_hold(messages->walk, call);
    if (probe)
        transfer->probe = walk_hold(messages->walk, probe);
    transfer->bytes = event->bytes;
    transfer->order = messages->order++;
    transfer->communicator = event->communicator;
    transfer->is_send = event->kind == TRACE_SEND;
    transfer->is_settled = !is_open;
    struct envelope envelope = envelope_of(messages, call, event);
    uint32_t channel = channels_enqueue(&messages->channels, &envelope, id);
    if (!is_open) {
        drain(messages, channel);
        return;
    }
    mailbox->wildcards += !transfer->is_send && is_wild(&envelope);
    uint32_t namesake = map_intern(&mailbox->requests, event->request, id);
    if (namesake != id) {
        map_set(&mailbox->requests, event->request, id);
        withdraw(messages, mailbox, namesake, give_up);
    }
}

void messages_send(struct messages *messages, uint32_t rank, const struct trace_call *call,
                   const struct trace_event *event) {
    start(messages, &messages->mailboxes[rank], call, event, NULL);
}

static void settle(struct messages *messages, struct mailbox *mailbox, uint32_t id,
                   const struct trace_call *call, const struct trace_event *event) {
    struct transfer *transfer = &messages->channels.transfers.items[id];
    transfer->side.finish = walk_hold(messages->walk, call);
    transfer->is_settled = true;
    uint32_t posted_on = transfer->channel;
    struct envelope envelope = messages->channels.list.items[posted_on].envelope;
    transfer->bytes = transfer->is_send ? transfer->bytes : event->bytes;
    if (transfer->is_send || !is_wild(&envelope)) {
        drain(messages, posted_on);
        return;
    }
    channels_dequeue(&messages->channels, id);
    channels_tidy(&messages->channels, posted_on);
    envelope.sender = event->peer;
    envelope.tag = event->tag;
    mailbox->wildcards--;
    drain(messages, channels_enqueue(&messages->channels, &envelope, id));
    retry_held_up(messages, mailbox);
}

void messages_receive(struct messages *messages, uint32_t rank, const struct trace_call *call,
                      const struct trace_event *event, const struct trace_call *probe) {
    struct mailbox *mailbox = &messages->mailboxes[rank];
    uint32_t id = event->kind == TRACE_RECEIVE ? take_request(mailbox, event->request) : 0;
    if (id)
        settle(messages, mailbox, id, call, event);
    else
        start(messages, mailbox, call, event, probe);
}

bool messages_complete(struct messages *messages, uint32_t rank, const struct trace_call *call,
                       const struct trace_event *event) {
    struct mailbox *mailbox = &messages->mailboxes[rank];
    uint32_t id = take_request(mailbox, event->request);
    if (!id)
        return false;
    if (event->kind == TRACE_COMPLETE && messages->channels.transfers.items[id].is_send)
        settle(messages, mailbox, id, call, event);
    else
        withdraw(messages, mailbox, id, discard);
    return true;
}

static void leave_unfinished(struct messages *messages, uint32_t id) {
    messages->channels.transfers.items[id].is_settled = true;
}

/* The rank counts as open meanwhile, or sends would be given up before their receives settle. */
void messages_abandon(struct messages *messages, uint32_t rank) {
    struct mailbox *mailbox = &messages->mailboxes[rank];
    bool is_gap = messages->walk->ranks.items[rank].open_lanes++;
    for (size_t i = 0; i < mailbox->requests.capacity; i++) {
        uint32_t id = mailbox->requests.entries[i].value;
        const struct transfer *transfer = transfer_at(messages, id);
        if (!transfer)
            continue;
        bool keeps_place =
            transfer->is_send ||
            (!is_gap && !is_wild(&messages->channels.list.items[transfer->channel].envelope));
        withdraw(messages, mailbox, id,
                 keeps_place ? leave_unfinished
                 : is_gap    ? discard
                             : give_up);
    }
    map_deinit(&mailbox->requests);
    messages->walk->ranks.items[rank].open_lanes--;
}

void messages_finish(struct messages *messages) {
    for (uint32_t id = 1; id < messages->channels.list.count; id++) {
        const struct channel *channel = &messages->channels.list.items[id];
        if (channel->sends.first || channel->receives.first)
            drain(messages, id);
    }
}
