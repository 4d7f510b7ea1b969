/* Calls the functions of the user's libraries for pathcomb, one request at a time.
 *
 * A message is its length in four bytes, then words of eight. A block is a word with a size, then that many bytes.
 *   request: the function, the class of its result, the number of buffers and their blocks, the number of
 *            arguments and three words for each: its class, its bits or its offset, and its buffer
 *   reply:   a verdict and two words, then the blocks of the buffers, and the block of a string
 */
#define _DEFAULT_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef uint64_t word;
typedef void function(void);

/* A result of class POINTER is any of 64 bits. It is taken for a pointer if it is an address in use. */
enum class { INTEGER, FLOAT, POINTER };
enum verdict { BITS, INTO_BUFFER, TEXT, OWN_POINTER, STORED_POINTER };

#ifdef __x86_64__
#define INTEGER_REGISTERS 6
#define INTEGERS(n) n[0], n[1], n[2], n[3], n[4], n[5]
#else
#define INTEGER_REGISTERS 8
#define INTEGERS(n) n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]
#endif
#define FLOAT_REGISTERS 8
#define EIGHT(n, at) n[at], n[at + 1], n[at + 2], n[at + 3], n[at + 4], n[at + 5], n[at + 6], n[at + 7]
/* The size of the largest page. */
#define GUARD 65536

/* CHANNEL, MAX_ARGUMENTS, MAX_BUFFER and MAX_TEXT are defined on the command line. */
_Static_assert(MAX_ARGUMENTS <= 24, "a call passes 24 words on the stack");
#define SLOT ((size_t)MAX_BUFFER + GUARD)
#define MAX_MESSAGE (MAX_ARGUMENTS * SLOT + MAX_TEXT)

extern function *const pathcomb_functions[];

static unsigned char *slots, *request, *reply, *reading, *writing;
static int probe[2];

static void *reserve(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) _exit(1);
    return memory;
}

static void transfer(int is_sending, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        char *rest = (char *)bytes + done;
        ssize_t count = is_sending ? write(CHANNEL, rest, size - done) : read(CHANNEL, rest, size - done);
        if (count <= 0) _exit(1);
        done += (size_t)count;
    }
}

static word take(void) {
    word value;
    memcpy(&value, reading, sizeof value);
    reading += sizeof value;
    return value;
}

static void put(word value) {
    memcpy(writing, &value, sizeof value);
    writing += sizeof value;
}

static void put_block(const void *bytes, size_t size) {
    put(size);
    if (size > 0) memcpy(writing, bytes, size);
    writing += size;
}

static void send_reply(void) {
    uint32_t size = (uint32_t)(writing - reply) - sizeof size;
    memcpy(reply, &size, sizeof size);
    transfer(1, reply, size + sizeof size);
    writing = reply + sizeof size;
}

/* The kernel answers with an error where we would get a signal. */
static int is_readable(word address) {
    char byte;
    return address >= GUARD && address >> 52 == 0 && write(probe[1], (void *)address, 1) == 1 &&
           read(probe[0], &byte, 1) == 1;
}

/* Of a readable byte. */
static int is_constant(word address) {
    char byte;
    if (write(probe[1], (void *)address, 1) != 1 || read(probe[0], (void *)address, 1) == 1) return 0;
    return read(probe[0], &byte, 1) == 1;
}

/* The length of the string there, or -1 if the bytes look like something else, such as a struct. */
static long text_length(word address) {
    for (long length = 0; length < MAX_TEXT; length++) {
        if ((address + length) % 4096 == 0 && !is_readable(address + length)) return -1;
        unsigned char byte = *(unsigned char *)(address + length);
        if (byte == 0) {
            /* A struct may start with a small number, or with a pointer. */
            word start = 0;
            if (address % sizeof start == 0) memcpy(&start, (void *)address, sizeof start);
            return is_constant(address) || (length > 1 && !is_readable(start)) ? length : -1;
        }
        if (byte < ' ' && !strchr("\t\n\r\033", byte)) return -1;
    }
    return -1;
}

struct buffer {
    unsigned char *bytes;
    const unsigned char *before;
    size_t size;
};

static int has_new_pointer(struct buffer buffer) {
    for (size_t at = 0; at + sizeof(word) <= buffer.size; at += sizeof(word)) {
        word value;
        memcpy(&value, buffer.bytes + at, sizeof value);
        if (memcmp(&value, buffer.before + at, sizeof value) == 0) continue;
        if (value - (word)slots < MAX_ARGUMENTS * SLOT || is_readable(value)) return 1;
    }
    return 0;
}

/* Integers and floats fill their own registers, and what is left goes on the stack in order. So one call with
 * every register and enough of the stack fits any function of scalars, variadic or not. */
static word call(function *callee, enum class result, const struct buffer *buffers) {
    word integers[INTEGER_REGISTERS] = {0}, stack[24] = {0};
    double floats[FLOAT_REGISTERS] = {0};
    size_t integer_count = 0, float_count = 0, stack_count = 0;
    for (word left = take(); left > 0; left--) {
        word class = take(), bits = take(), buffer = take();
        if (class == POINTER) bits += (word)buffers[buffer].bytes;
        if (class == FLOAT && float_count < FLOAT_REGISTERS) {
            memcpy(&floats[float_count++], &bits, sizeof bits);
        } else if (class != FLOAT && integer_count < INTEGER_REGISTERS) {
            integers[integer_count++] = bits;
        } else {
            stack[stack_count++] = bits;
        }
    }
#define ALL INTEGERS(integers), EIGHT(floats, 0), EIGHT(stack, 0), EIGHT(stack, 8), EIGHT(stack, 16)
    if (result != FLOAT) return ((word(*)(word, ...))callee)(ALL);
    double number = ((double (*)(word, ...))callee)(ALL);
    word bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static void answer(void) {
    function *callee = pathcomb_functions[take()];
    enum class class = (enum class)take();
    struct buffer buffers[MAX_ARGUMENTS];
    size_t count = take();
    for (size_t index = 0; index < count; index++) {
        size_t size = take();
        /* It ends at a guard, so that writing past it is a crash. */
        buffers[index] = (struct buffer){slots + index * SLOT + MAX_BUFFER - size, reading, size};
        memcpy(buffers[index].bytes, reading, size);
        reading += size;
    }
    pid_t self = getpid();
    word result = call(callee, class, buffers), which = 0;
    if (getpid() != self) _exit(0);

    enum verdict verdict = BITS;
    long length = 0;
    for (size_t index = 0; class == POINTER && verdict == BITS && index < count; index++) {
        if (result - (word)buffers[index].bytes > buffers[index].size) continue;
        verdict = INTO_BUFFER;
        result -= (word)buffers[index].bytes;
        which = index;
    }
    if (class == POINTER && verdict == BITS && is_readable(result)) {
        length = text_length(result);
        verdict = length < 0 ? OWN_POINTER : TEXT;
    }
    for (size_t index = 0; index < count; index++) {
        if (has_new_pointer(buffers[index])) verdict = STORED_POINTER;
    }
    put(verdict);
    put(result);
    put(which);
    for (size_t index = 0; index < count; index++) put_block(buffers[index].bytes, buffers[index].size);
    put_block((void *)result, verdict == TEXT ? (size_t)length : 0);
}

int main(void) {
    slots = reserve(MAX_ARGUMENTS * SLOT);
    for (size_t index = 0; index < MAX_ARGUMENTS; index++) mprotect(slots + index * SLOT + MAX_BUFFER, GUARD, PROT_NONE);
    extern char pathcomb_missing[];
    /* Its middle stands for each name that no library defines, so that using one is a crash. */
    mprotect((void *)(((word)pathcomb_missing + GUARD) / GUARD * GUARD), GUARD, PROT_NONE);
    if (pipe(probe) != 0) return 1;
    request = reserve(MAX_MESSAGE);
    reply = reserve(MAX_MESSAGE);
    writing = reply + sizeof(uint32_t);
    /* The first reply is empty, and says that the libraries have been loaded. */
    for (;;) {
        uint32_t size;
        send_reply();
        transfer(0, &size, sizeof size);
        transfer(0, reading = request, size);
        answer();
    }
}
