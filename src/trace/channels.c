#include "trace/channels.h"

#define FIRST_BUCKET_COUNT 256

void channels_deinit(struct channels *channels) {
    vector_deinit(&channels->list);
    vector_deinit(&channels->transfers);
    vector_deinit(&channels->buckets);
}

static uint32_t *bucket_of(const struct channels *channels, const struct envelope *envelope) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (envelope->communicator * odd + envelope->sender) * odd;
    hash = (hash ^ hash >> 32 ^ ((uint64_t)envelope->tag << 32 | envelope->receiver)) * odd;
    return &channels->buckets.items[hash >> 32 & (channels->buckets.count - 1)];
}

uint32_t channels_find(const struct channels *channels, const struct envelope *envelope) {
    uint32_t id = channels->buckets.count ? *bucket_of(channels, envelope) : 0;
    for (; id; id = channels->list.items[id].next) {
        const struct envelope *other = &channels->list.items[id].envelope;
        if (other->communicator == envelope->communicator && other->tag == envelope->tag &&
            other->sender == envelope->sender && other->receiver == envelope->receiver)
            break;
    }
    return id;
}

static void put_in_bucket(struct channels *channels, uint32_t id) {
    uint32_t *bucket = bucket_of(channels, &channels->list.items[id].envelope);
    channels->list.items[id].next = *bucket;
    *bucket = id;
}

/* No channel is free at this point. */
static uint32_t grow(struct channels *channels) {
    uint32_t id = (uint32_t)MAX(channels->list.count, 1);
    vector_resize(&channels->list, id + 1);
    size_t count = channels->buckets.count;
    if (id > count / 2) {
        channels->buckets.count = 0;
        vector_resize(&channels->buckets, MAX(2 * count, FIRST_BUCKET_COUNT));
        for (uint32_t other = 1; other < id; other++)
            put_in_bucket(channels, other);
    }
    return id;
}

static uint32_t open_channel(struct channels *channels, const struct envelope *envelope) {
    uint32_t id = channels_find(channels, envelope);
    if (id)
        return id;
    id = channels->free_channel ? channels->free_channel : grow(channels);
    channels->free_channel = channels->list.items[id].next;
    channels->list.items[id] = (struct channel){*envelope};
    put_in_bucket(channels, id);
    return id;
}

void channels_tidy(struct channels *channels, uint32_t channel) {
    struct channel *tidied = &channels->list.items[channel];
    if (tidied->sends.first || tidied->receives.first || tidied->is_held_up)
        return;
    uint32_t *link = bucket_of(channels, &tidied->envelope);
    while (*link != channel)
        link = &channels->list.items[*link].next;
    *link = tidied->next;
    tidied->next = channels->free_channel;
    channels->free_channel = channel;
}

uint32_t channels_add_transfer(struct channels *channels) {
    uint32_t id = channels->free_transfer;
    if (!id) {
        id = (uint32_t)MAX(channels->transfers.count, 1);
        vector_resize(&channels->transfers, id + 1);
    }
    static const struct transfer blank;
    channels->free_transfer = channels->transfers.items[id].next;
    channels->transfers.items[id] = blank;
    return id;
}

void channels_free_transfer(struct channels *channels, uint32_t transfer) {
    channels->transfers.items[transfer].next = channels->free_transfer;
    channels->free_transfer = transfer;
}

static struct transfer_queue *queue_of(struct channels *channels, const struct transfer *transfer) {
    struct channel *channel = &channels->list.items[transfer->channel];
    return transfer->is_send ? &channel->sends : &channel->receives;
}

uint32_t channels_enqueue(struct channels *channels, const struct envelope *envelope,
                          uint32_t transfer) {
    struct transfer *all = channels->transfers.items, *added = &all[transfer];
    added->channel = open_channel(channels, envelope);
    struct transfer_queue *queue = queue_of(channels, added);
    uint32_t before = queue->last && all[queue->first].order < added->order ? queue->last : 0;
    while (before && all[before].order > added->order)
        before = all[before].previous;
    uint32_t *link = before ? &all[before].next : &queue->first;
    added->previous = before;
    added->next = *link;
    *(added->next ? &all[added->next].previous : &queue->last) = transfer;
    *link = transfer;
    return added->channel;
}

void channels_dequeue(struct channels *channels, uint32_t transfer) {
    struct transfer *all = channels->transfers.items, *taken = &all[transfer];
    struct transfer_queue *queue = queue_of(channels, taken);
    *(taken->previous ? &all[taken->previous].next : &queue->first) = taken->next;
    *(taken->next ? &all[taken->next].previous : &queue->last) = taken->previous;
}
