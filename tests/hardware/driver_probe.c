/* Runs the entry `convert` of a driver against a mock, with the key that stdin gives. It prints
 * the result, a digest of the path that the driver took, and how many runs of eight bytes of the key
 * are still on the stack. The driver is compiled with -fsanitize-coverage=trace-pc. */
#include <stdio.h>
#include <string.h>

#include "driver.h"

enum { STACK = 1 << 14 };

static uint8_t key[KEY_BYTES], result[KEY_BYTES], stack[STACK];
static uint32_t words[1024];
static unsigned long path, written, taken;

void __sanitizer_cov_trace_pc(void)
{
    path = path * 1000003 + ((uintptr_t)__builtin_return_address(0) - (uintptr_t)ucurve_acknowledge);
}

/* The mock gives its inputs back as its outputs. */
static uint32_t mock_read(void *context, uint32_t offset)
{
    (void)context;
    if (offset == 0x00) return MOCK_SIGNATURE;
    if (offset == 0x04) return written ? 5 : 2;
    return words[taken++];
}

static void mock_write(void *context, uint32_t offset, uint32_t value)
{
    (void)context;
    if (offset == 0x0C) words[written++] = value;
}

static __attribute__((noinline)) void copy_stack(void)
{
    const volatile uint8_t *top = __builtin_frame_address(0);
    for (size_t i = 0; i < STACK; i++) stack[i] = (top - STACK)[i];
}

int main(void)
{
    static const ucurve_device device = {mock_read, mock_write, NULL, NULL};
    unsigned copies = 0;
    if (fread(key, 1, sizeof key, stdin) != sizeof key) return 1;
    ucurve_result status = ucurve_run_convert(&device, key, result);
    copy_stack();
    for (size_t at = 0; at + 8 <= STACK; at++)
        for (size_t i = 0; i + 8 <= sizeof key; i++) {
            uint8_t reversed[8];
            for (size_t j = 0; j < 8; j++) reversed[j] = key[i + 7 - j];
            copies += !memcmp(stack + at, key + i, 8) || !memcmp(stack + at, reversed, 8);
        }
    printf("%d %lx %u\n", status == UCURVE_OK && !memcmp(key, result, sizeof key), path, copies);
    return 0;
}
