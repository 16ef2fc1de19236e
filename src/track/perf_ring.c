#include "track/perf_ring.h"

#include "base/file.h"

#include <sys/mman.h>
#include <unistd.h>

bool perf_ring_init(struct perf_ring *ring, int descriptor, size_t size) {
    size_t page_size = (size_t)getpagesize();
    uint8_t *pages =
        mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (pages == MAP_FAILED) {
        file_close(&descriptor);
        return false;
    }
    *ring = (struct perf_ring){descriptor, (void *)pages, pages + page_size, size};
    return true;
}

void perf_ring_deinit(struct perf_ring *ring) {
    munmap(ring->control, (size_t)getpagesize() + ring->size);
    close(ring->descriptor);
}

uint64_t perf_ring_head(const struct perf_ring *ring) {
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

uint64_t perf_ring_tail(const struct perf_ring *ring) {
    return ring->control->data_tail;
}

void perf_ring_release(struct perf_ring *ring, uint64_t position) {
    __atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}

struct span perf_ring_bytes(const struct perf_ring *ring, uint64_t position, size_t size,
                            struct buffer *scratch) {
    size_t offset = position & (ring->size - 1), until_end = ring->size - offset;
    if (size <= until_end)
        return (struct span){ring->data + offset, size};
    scratch->size = 0;
    buffer_append(scratch, ring->data + offset, until_end);
    buffer_append(scratch, ring->data, size - until_end);
    return buffer_span(scratch);
}
