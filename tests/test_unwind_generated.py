# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stacks through generated code that keeps no frame pointer."""
import pytest

from support import machine
from support.tools import build, capsym, folded, record, run

# Calls leaf() through generated code, over and over. With an argument that is one function, which a jitdump
# describes; without, it is a block of trampolines as Python 3.12 makes it.
PROGRAM = r"""
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* sub $24,%rsp; call *%rcx; add $24,%rsp; ret */
static char code[] = "\x48\x83\xec\x18\xff\xd1\x48\x83\xc4\x18\xc3";

/* A CIE; and an FDE for the 11 bytes that start 16 before it: the CFA is at rsp+32 from byte 4 to byte 10. */
static const char eh_frame[] = "\x14\0\0\0" "\0\0\0\0" "\1zR\0\1\x78\x10\1\x1b" "\x0c\7\x08\x90\1\0\0"
                               "\x14\0\0\0" "\x1c\0\0\0" "\xd0\xff\xff\xff" "\x0b\0\0\0"
                               "\0" "\x44\x0e\x20\x46\x0e\x08\0";

static void describe(char *address) {
  char path[64];
  struct timespec now;
  sprintf(path, "jit-%d.dump", getpid());
  int fd = open(path, O_RDWR | O_CREAT, 0600);
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint64_t time = now.tv_sec * 1000000000ull + now.tv_nsec, at = (uint64_t)address;
  uint32_t header[10] = {0x4A695444, 1, 40, 62, 0, getpid()};
  uint64_t unwinding[] = {4 | (40ull + 48) << 32, time, 48, 0, 0};
  uint64_t load[] = {(56ull + 7 + 11) << 32, time, 0, at, at, 11, 1};
  write(fd, header, 40), write(fd, unwinding, 40), write(fd, eh_frame, 48);
  write(fd, load, 56), write(fd, "bridge", 7), write(fd, code, 11);
  mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
}

KEEP void leaf(void) { BURN(100); }
KEEP void caller(char *address) { ((void (*)(long, long, long, void (*)(void)))address)(0, 0, 0, leaf); }

int main(int argc, char **argv) {
  char *arena = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (argc == 1) code[3] = code[9] = 8;
  for (int i = 0; i < 65536 / 11; i++) memcpy(arena + 11 * i, code, 11);
  mprotect(arena, 65536, PROT_READ | PROT_EXEC);
  if (argc > 1) describe(arena + 11 * 99);
  usleep(200000);
  caller(arena + 11 * 99);
}
"""


def check_callers(capture, expected):
    stacks = {stack: n for stack, n in folded(capture).items() if stack.endswith(";leaf")}
    assert sum(stacks.values()) > 20 and all(stack.endswith(expected) and "(cut)" not in stack for stack in stacks)


@pytest.fixture
def program():
    machine.need("x86-64")
    return build("prog", PROGRAM, "-w")


def test_a_jitdumps_call_frame_information_is_used(program):
    check_callers(record(program, "described"), ";main;caller;bridge;leaf")


def test_an_import_uses_it_too(program):
    machine.need("perf-record")
    run("perf", "record", "-q", "--no-buildid-cache", "-kmono", "--call-graph=dwarf", "-ecpu-clock", "-operf.data",
        program, "described")
    capsym("import", "perf.data", "-o", "c")
    check_callers("c", ";main;caller;bridge;leaf")


def test_trampolines_like_those_of_python_3_12_are_known(program):
    machine.need("process_vm_readv")
    check_callers(record(program), ";main;caller;(unknown);leaf")
