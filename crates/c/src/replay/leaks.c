/* Looks for lost blocks when the program exits. It stands in for LeakSanitizer, which needs `ptrace`, and so cannot
 * work in the sandbox. It is linked with AddressSanitizer, but not compiled with it, as it reads red zones. */
#define _GNU_SOURCE
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));
int __sanitizer_get_ownership(const volatile void *);
size_t __sanitizer_get_allocated_size(const volatile void *);
void __asan_describe_address(void *);

enum { MAX_BLOCKS = 1 << 22, MAX_REPORTS = 100 };

struct block {
    uintptr_t start, size;
    int is_reached;
};

/* The tables are mapped, so that they are no roots themselves. */
static struct block *blocks, **pending;
static size_t count, pending_count;

static void *table(size_t size) {
    return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void on_allocation(const volatile void *start, size_t size) {
    (void)size;
    if (count < MAX_BLOCKS) blocks[count++].start = (uintptr_t)start;
}

static void on_release(const volatile void *start) {
    (void)start;
}

static void sort_blocks(void) {
    for (size_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t index = gap; index < count; index++) {
            struct block moved = blocks[index];
            size_t place = index;
            for (; place >= gap && blocks[place - gap].start > moved.start; place -= gap)
                blocks[place] = blocks[place - gap];
            blocks[place] = moved;
        }
    }
}

static void keep_living_blocks(void) {
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        void *start = (void *)blocks[index].start;
        if ((kept > 0 && blocks[kept - 1].start == blocks[index].start) || !__sanitizer_get_ownership(start)) continue;
        blocks[kept++] = (struct block){(uintptr_t)start, __sanitizer_get_allocated_size(start), 0};
    }
    count = kept;
}

static void reach(uintptr_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (blocks[middle].start <= address) low = middle + 1;
        else high = middle;
    }
    struct block *block = blocks + low - 1;
    if (low == 0 || block->is_reached || address - block->start > block->size) return;
    block->is_reached = 1;
    pending[pending_count++] = block;
}

static void scan(uintptr_t start, uintptr_t size) {
    for (uintptr_t at = (start + 7) & ~(uintptr_t)7; at + 8 <= start + size; at += 8) {
        uintptr_t word = *(uintptr_t *)at;
        if (word >= blocks[0].start) reach(word);
    }
}

static int scan_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    for (int index = 0; index < module->dlpi_phnum; index++) {
        const ElfW(Phdr) *part = &module->dlpi_phdr[index];
        if (part->p_type == PT_LOAD && part->p_flags & PF_W) scan(module->dlpi_addr + part->p_vaddr, part->p_memsz);
        if (part->p_type == PT_TLS && module->dlpi_tls_data) scan((uintptr_t)module->dlpi_tls_data, part->p_memsz);
    }
    return 0;
}

/* The stack is no root, as a stale pointer there would hide a leak. */
__attribute__((destructor(101))) static void report_lost_blocks(void) {
    static const char headline[] = "\npathcomb: a block is lost\n";
    sort_blocks();
    keep_living_blocks();
    if (count == 0) return;
    dl_iterate_phdr(scan_module, 0);
    while (pending_count > 0) {
        struct block *block = pending[--pending_count];
        scan(block->start, block->size);
    }
    for (size_t index = 0, reports = 0; index < count && reports < MAX_REPORTS; index++) {
        if (blocks[index].is_reached) continue;
        reports++;
        syscall(SYS_write, 2, headline, sizeof headline - 1);
        __asan_describe_address((void *)blocks[index].start);
    }
}

__attribute__((constructor(101))) static void start_recording(void) {
    blocks = table(MAX_BLOCKS * sizeof *blocks);
    pending = table(MAX_BLOCKS * sizeof *pending);
    if (blocks != MAP_FAILED && pending != MAP_FAILED)
        __sanitizer_install_malloc_and_free_hooks(on_allocation, on_release);
}
