"""Compile exported headers into one freestanding program, and run it on several targets."""

import json
import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

WARNINGS = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-Wshadow", "-Wdouble-promotion", "-Wundef"]
CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
CORTEX_M0 = ["-mcpu=cortex-m0", "-mthumb"]

# For each row: the class, the stack bytes used, and the probabilities.
RUN_MODEL = """
#include "NAME.h"
#include "NAME.h"
static const word_t NAME_test_rows[] = {ROWS};
__attribute__((noinline)) static void run_NAME(float *row, float *output)
{
    output[0] = (float)NAME_predict(row);
    NAME_predict_proba(row, output + 2);
}
static float *test_NAME(float *output)
{
    static union { word_t bits[UPPER_N_FEATURES]; float values[UPPER_N_FEATURES]; } row;
    for (unsigned i = 0; i < sizeof NAME_test_rows / 4; output += 2 + UPPER_N_CLASSES) {
        for (unsigned f = 0; f < UPPER_N_FEATURES; f++)
            ((volatile word_t *)row.bits)[f] = NAME_test_rows[i++];
        MEASURE_STACK(run_NAME(row.values, output), UPPER_STACK_BYTES + 256, output[1]);
    }
    return output;
}
"""
NO_STACK_MEASUREMENT = "#define MEASURE_STACK(call, limit, result) call\n"
NATIVE_MAIN = """
#include <stdio.h>
int main(void) { return !fwrite(run_models(), sizeof outputs, 1, stdout); }
"""
# Fill the unused stack with a pattern, and find the deepest word that the call changed.
CORTEX_STACK_MEASUREMENT = """
#define MEASURE_STACK(call, limit, result) do { \\
    volatile word_t *top, *word; \\
    __asm__ volatile("mov %0, sp" : "=r"(top)); \\
    for (word = top - (limit) / 4; word < top; word++) *word = 0xA5A5A5A5; \\
    call; \\
    for (word = top - (limit) / 4; *word == 0xA5A5A5A5; word++) {} \\
    result = (float)(4 * (top - word)); \\
} while (0)
"""
CORTEX_MAIN = """
static word_t call_host(word_t operation, word_t argument)
{
    register word_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}
void reset(void)
{
    enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026 };
    *(volatile word_t *)0xE000ED88 = 0xF << 20; /* enable the FPU */
    word_t block[3];
    block[0] = (word_t)"outputs.bin", block[1] = 5 /* "wb" */, block[2] = 11;
    block[0] = call_host(SYS_OPEN, (word_t)block);
    block[1] = (word_t)run_models(), block[2] = sizeof outputs;
    call_host(SYS_WRITE, (word_t)block);
    call_host(SYS_EXIT, APPLICATION_EXIT);
}
"""
# No .data section: the link fails if a header has an initialized mutable global.
LINKER_SCRIPT = """
SECTIONS {
    .text 0 : { LONG(0x20400000) LONG(reset | 1) *(.text*) *(.rodata*) }
    .bss 0x20000000 : { *(.bss*) }
    /DISCARD/ : { *(.data*) *(.ARM.exidx*) }
}
"""
NODE_MAIN = """
const module = new WebAssembly.Module(require("fs").readFileSync("program.wasm"));
const { memory, run_models } = new WebAssembly.Instance(module, {}).exports;
const outputs = new Float32Array(memory.buffer, run_models(), Number(process.argv[1]));
console.log(JSON.stringify([...outputs]));
"""


class Job(NamedTuple):
    """The rows to classify with the header NAME.h."""

    rows: np.ndarray
    n_classes: int


class Output(NamedTuple):
    class_indices: np.ndarray
    probabilities: np.ndarray
    stack_bytes: int  # measured on Cortex-M only


def run_tool(directory, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(command, cwd=directory, capture_output=True, timeout=300)
    assert result.returncode == 0, result.stderr.decode()[:4000]
    return result.stdout


def run_native(directory, source, n_outputs, compiler, *flags):
    (directory / "main.c").write_text(NO_STACK_MEASUREMENT + source + NATIVE_MAIN)
    run_tool(directory, compiler, *WARNINGS, *flags, "main.c", "-o", "program")
    return np.frombuffer(run_tool(directory, str(directory / "program")), np.float32)


def run_cortex_m(directory, source, n_outputs, *flags):
    (directory / "main.c").write_text(CORTEX_STACK_MEASUREMENT + source + CORTEX_MAIN)
    (directory / "link.ld").write_text(LINKER_SCRIPT)
    link = "-nostdinc", "-nostdlib", "-T", "link.ld", "-o", "program.elf", "-lgcc"
    run_tool(directory, "arm-none-eabi-gcc", *WARNINGS, *flags, "main.c", *link)
    machine = "-M", "mps2-an386", "-display", "none", "-monitor", "none", "-semihosting"
    run_tool(directory, "qemu-system-arm", *machine, "-kernel", "program.elf")
    return np.fromfile(directory / "outputs.bin", np.float32)


def run_webassembly(directory, source, n_outputs, *flags):
    (directory / "main.c").write_text(NO_STACK_MEASUREMENT + source)
    link = "-nostdinc", "-nostdlib", "-Wl,--no-entry,--export=run_models", "-o", "program.wasm"
    run_tool(directory, "clang", "--target=wasm32", *WARNINGS, *flags, "main.c", *link)
    return np.array(json.loads(run_tool(directory, "node", "-e", NODE_MAIN, str(n_outputs))))


TARGETS = {
    "gcc": (run_native, "gcc", "-std=c99", "-O2"),
    "gcc-fma": (run_native, "gcc", "-std=gnu99", "-O2", "-march=native"),
    "gcc-sanitized": (
        run_native,
        "gcc",
        "-std=c99",
        "-fsanitize=address,undefined,float-cast-overflow",
        "-fno-sanitize-recover=all",
    ),
    "clang": (run_native, "clang", "-std=c99", "-O2", "-march=native"),
    "g++": (run_native, "g++", "-x", "c++", "-std=c++11", "-Os"),
    "clang++": (run_native, "clang++", "-x", "c++", "-std=c++20"),
    "cortex-m4": (run_cortex_m, "-std=c99", "-O2", *CORTEX_M4),
    "cortex-m0": (run_cortex_m, "-std=c99", "-O0", *CORTEX_M0),
    "webassembly": (run_webassembly, "-std=c99", "-O2"),
}


def run_headers(directory, jobs, target="gcc"):
    """Run {name: Job} in one program that includes each directory/NAME.h; return {name: Output}."""
    sizes = [len(job.rows) * (2 + job.n_classes) for job in jobs.values()]
    parts, call = ["typedef __UINT32_TYPE__ word_t;\n"], "outputs"
    for name, job in jobs.items():
        bits = ",".join(map(str, np.ascontiguousarray(job.rows, np.float32).view(np.uint32).flat))
        parts.append(
            RUN_MODEL.replace("NAME", name).replace("UPPER", name.upper()).replace("ROWS", bits)
        )
        call = f"test_{name}({call})"
    parts.append(f"static float outputs[{sum(sizes)}];\n")
    parts.append(f"float *run_models(void) {{ {call}; return outputs; }}\n")
    run, *arguments = TARGETS[target]
    values = run(directory, "".join(parts), sum(sizes), *arguments)
    tables = np.split(values, np.cumsum(sizes)[:-1])
    tables = [table.reshape(len(job.rows), -1) for table, job in zip(tables, jobs.values())]
    return {
        name: Output(table[:, 0].astype(int), table[:, 2:], int(table[:, 1].max()))
        for name, table in zip(jobs, tables)
    }
