/* Run-time selection of an instruction set that the CPU and the operating system support. */
#include "prelude.h"

#ifdef __x86_64__
#include <cpuid.h>

enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 }; /* bits of XCR0 */

static int has_cpu_features(unsigned saved_registers, unsigned leaf7_ebx, unsigned leaf7_ecx)
{
    const unsigned leaf1_ecx = bit_OSXSAVE | bit_AVX | bit_FMA;
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || (ecx & leaf1_ecx) != leaf1_ecx)
        return 0;
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & saved_registers) != saved_registers)
        return 0;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & leaf7_ebx) == leaf7_ebx &&
           (ecx & leaf7_ecx) == leaf7_ecx;
}
#endif

const hl_kernels *hl_get_kernels(const char *instruction_set)
{
#ifdef __x86_64__
    if (!strcmp(instruction_set, "avx512") &&
        has_cpu_features(SAVES_ZMM, bit_AVX2 | bit_AVX512F | bit_AVX512BW | bit_AVX512VL,
                         bit_AVX512VNNI))
        return &hl_avx512;
    if (!strcmp(instruction_set, "avx2") && has_cpu_features(SAVES_YMM, bit_AVX2, 0))
        return &hl_avx2;
#endif
    return strcmp(instruction_set, "baseline") ? NULL : &hl_baseline;
}
