# SPDX-License-Identifier: LGPL-2.1-or-later
"""Recording real programs, and reading the result through Debian's libsysprof."""
import os
import signal
import struct
import time
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import (CAPSYM, build, capsym, capsym_for_nobody, count_ending, folded, info, module_info, record,
                           run, stock_names, wait_until)

FORKING = """HOT(hot_parent) HOT(hot_child)
int main(void) { hot_parent(); if (fork() == 0) hot_child(); else wait(NULL); }"""

SPINNING = """KEEP void hot_main(void) { for (;;) BURN(10); }
KEEP void *hot_thread(void *p) { for (;;) BURN(10); }
int main(void) { pthread_t t; pthread_create(&t, NULL, hot_thread, NULL); puts("up"); fflush(stdout); hot_main(); }"""


def record_until_sampled(start, options, pid):
    """Records until each of the process's threads has samples, then presses Ctrl-C."""
    machine.need("perf_event")
    recorder = start(CAPSYM, "record", *options, "out.syscap", waits=False)

    def is_sampled():
        assert recorder.poll() is None, recorder.stderr.read()
        stacks = syscap.Capture("out.syscap").stacks() if os.path.exists("out.syscap") else []
        tids = [struct.unpack_from("=i", frame.body, 4)[0] for frame, _ in stacks if frame.pid == pid]
        return all(tids.count(int(tid)) > 30 for tid in os.listdir(f"/proc/{pid}/task"))
    wait_until(is_sampled)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(60) == 0
    return [names for sample_pid, names in stock_names("out.syscap") if sample_pid == pid]


def test_stock_sysprof_names_every_address_after_the_program_is_gone():
    program = build("prog", FORKING)
    capture = record(program)
    program.unlink()

    samples = [(pid, names) for pid, names in stock_names(capture) if pid != 0]
    assert not any("?" in names for _, names in samples)
    parents, children = ([pid for pid, names in samples if names[:2] == [hot, "main"]]
                         for hot in ("hot_parent", "hot_child"))
    assert len(parents) > 50 and len(children) > 50 and not set(parents) & set(children)
    assert capture.stat().st_mode & 0o777 == 0o600


def test_kernel_frames_are_named_and_tagged_but_kallsyms_is_not_embedded():
    machine.need("kernel-samples")
    capture = record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=4000")

    assert sum("vfs_read" in names for _, names in stock_names(capture)) > 10
    contents = syscap.Capture(capture)
    assert {r.tag for r in contents.records() if r.name == "vfs_read"} == {"Linux"}
    assert {"/proc/cpuinfo", "/proc/mounts"} <= contents.files().keys()
    assert contents.files()["/proc/kallsyms"] == [b"\n"]


def test_user_only_leaves_kernel_names_out():
    machine.need("kernel-samples")
    capture = record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000", options=["--user-only"])
    kernel = module_info(capture, "[kernel]")
    assert kernel["frames"] > 0 and kernel["named_frames"] == 0
    assert not any("?" in names for pid, names in stock_names(capture) if pid != 0)


def test_no_decode_embeds_only_the_sampled_kernel_symbols_and_bundles_later():
    machine.need("kernel-samples")
    program = build("prog", """KEEP void hot(void) { FOR_MS(150) getppid(); } int main(void) { hot(); }""")
    capture = record(program, options=["--no-decode"])
    files = syscap.Capture(capture).files()
    assert "__symbols__" not in files and 0 < files["/proc/kallsyms"][0].count(b"\n") < 2000

    capsym("bundle", capture)
    kernel = module_info(capture, "[kernel]")
    assert kernel["verified"] == "embedded" and kernel["named_frames"] > 0.99 * kernel["frames"]
    assert module_info(capture, "/prog")["verified"] == "build-id"


def test_attaches_to_every_thread_of_a_deleted_program(start):
    program = build("prog", SPINNING, "-pthread")
    process = start(program)
    program.unlink()
    leaves = [names[0] for names in record_until_sampled(start, ["-p", process.pid], process.pid)]
    assert leaves.count("hot_main") > 10 and leaves.count("hot_thread") > 10
    assert process.poll() is None


def test_records_the_whole_system(start):
    machine.need("root")
    process = start(build("prog", SPINNING, "-pthread"))
    leaves = [names[0] for names in record_until_sampled(start, [], process.pid)]
    assert leaves.count("hot_main") > 10 and leaves.count("hot_thread") > 10


MOVE_TEXT = """
extern char __start_moved[];
__attribute__((section("moved"), aligned(4096))) KEEP void spin(void) { BURN(150); }
__attribute__((section("moved"), aligned(4096))) KEEP void padding(void) {}
void run(int forever) {
  char *copy = memcpy(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), spin, 4096);
  assert(mremap(copy, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, spin) == spin);
  assert(mprotect(spin, 4096, PROT_READ | PROT_EXEC) == 0);
  puts("moved"); fflush(stdout);
  do spin(); while (forever);
}"""
RUN_MOVED = "void run(int); int main(int argc, char **argv) { run(argc > 1); }"


@pytest.mark.parametrize("in_library", [False, True])
def test_text_moved_to_anonymous_memory_keeps_its_names(in_library):
    library = [build("libmoved.so", MOVE_TEXT, "-shared", "-fPIC")] if in_library else []
    capture = record(build("prog", RUN_MOVED if in_library else MOVE_TEXT + RUN_MOVED, *library))
    assert count_ending(folded(capture), "run;spin") > 50


def test_text_that_moved_before_the_recording_keeps_its_names(start):
    machine.need("root")
    process = start(build("prog", MOVE_TEXT + RUN_MOVED), "forever")
    assert sum(names[0] == "spin" for names in record_until_sampled(start, ["-p", process.pid], process.pid)) > 10


def test_generated_code_where_a_library_was_gets_none_of_its_names():
    machine.need("x86-64")
    build("libold.so", "HOT(decoy)", "-shared", "-fPIC")
    capture = record(build("prog", """int main(void) {
      void *library = dlopen("./libold.so", RTLD_NOW); char *code = dlsym(library, "decoy");
      dlclose(library);
      mmap((void *)((long)code & -4096), 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      memcpy(code, SPIN_CODE, sizeof SPIN_CODE);
      RUN_SPIN(code, 150); }"""))
    stacks = folded(capture)
    assert count_ending(stacks, "main;(unknown)") > 50 and count_ending(stacks, "decoy") == 0
    assert "perf map" in module_info(capture, "[jit]")["reason"]


def test_samples_inside_execve_belong_to_the_program_before():
    machine.need("kernel-samples", "x86-64")
    source = """char *next[3]; static char count[16];
    KEEP void CALLER(void) {
      long number = SYS_execve;
      __asm__ volatile("syscall" : "+a"(number) : "D"(next[0]), "S"(next), "d"(0) : "rcx", "r11", "memory");
    }
    int main(int argc, char **argv) {
      sprintf(count, "%d", atoi(argv[1]) - 1); next[0] = NEXT; next[1] = count;
      if (atoi(argv[1]) > 0) CALLER();
    }"""
    # The two calls are at one address.
    build("a", source, "-static", "-DCALLER=exec_in_a", '-DNEXT="./b"')
    build("b", source, "-static", "-DCALLER=exec_in_b", '-DNEXT="./a"')
    capture = syscap.Capture(record("./a", "1500"))

    execs = sorted((frame.time, syscap.c_string(frame.body)[:3]) for frame in capture.frames
                   if frame.type == syscap.PROCESS)
    late = [frame.time for frame in capture.frames if frame.body.startswith(b"capsym.in-exec")]
    assert len(execs) == 1501 and len(late) > 10
    stacks = folded("out.syscap")
    loading = {stack: n for stack, n in stacks.items() if ";load_elf_binary" in stack and "exec_in_" in stack}
    assert sum(loading.values()) > 10
    assert all(f"exec_in_{stack[0]};" in stack for stack in loading)
    for moment in late[:20]:
        before = [name for when, name in execs if when < moment][-2].strip("./ ")
        seconds = (moment - struct.unpack_from("=q", capture.header, 72)[0]) / 1e9
        window = folded("out.syscap", f"--time={seconds - 1e-6:.9f},{seconds + 1e-6:.9f}")
        assert [stack.split(";")[1] for stack in window] == [f"exec_in_{before}"]


def test_no_bytes_of_the_programs_heap_stack_or_environment_reach_the_capture():
    machine.need("x86-64")
    # Its frame pointer leads into a list whose "return addresses" are the secret.
    program = build("prog", """KEEP void hot(long *chain) {
      for (int i = 0; i < 64; i += 2) {
        chain[i] = (long)&chain[(i + 2) % 64];
        chain[i + 1] = strtoul(getenv("SECRET"), NULL, 16);
      }
      FOR_MS(100) __asm__ volatile("push %%rbp; mov %0, %%rbp; mov $500000, %%ecx; 1: dec %%ecx; jnz 1b; pop %%rbp"
                                   :: "r"(chain) : "rcx", "memory");
    }
    int main(void) { long on_stack[64]; hot(on_stack); hot(malloc(64 * sizeof(long))); }""", "-mno-red-zone")
    secret = b"S3cr3t!\0"
    capture = record(program, env=os.environ | {"SECRET": secret[::-1].hex()})

    assert count_ending(folded(capture), "prog;(cut);hot") > 100
    assert secret[:7] not in capture.read_bytes() and secret[::-1].hex().encode() not in capture.read_bytes()


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -SEGV $$", 128 + signal.SIGSEGV)])
def test_exits_as_its_command_did(script, status):
    assert info(record("sh", "-c", script, status=status))["bundled"]


def test_an_ordinary_user_records_without_capabilities(folder):
    command = capsym_for_nobody(folder)
    machine.need("perf_event", as_nobody=True)
    run(*command, "record", "--", build("prog", FORKING))
    assert count_ending(folded("capture.syscap"), "main;hot_child") > 50


def test_an_ordinary_user_learns_the_setting_that_allows_the_whole_system(folder):
    command = capsym_for_nobody(folder)
    machine.need("perf_event", as_nobody=True)
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 0:
        pytest.skip("needs a kernel that keeps the whole system from ordinary users")
    said = run(*command, "record", "--all", "--", "true", status=1).stderr
    assert "sysctl kernel.perf_event_paranoid=0" in said and said.count("\n") == 1
    assert not os.path.exists("capture.syscap")


def test_under_sudo_the_capture_belongs_to_the_user():
    machine.need("root")
    capture = record("true", env=os.environ | {"SUDO_UID": "1234", "SUDO_GID": "1235"})
    assert (capture.stat().st_uid, capture.stat().st_gid) == (1234, 1235)


def test_an_existing_capture_needs_force():
    Path("out.syscap").write_text("precious")
    result = capsym("record", "out.syscap", "--", "touch", "ran", status=1)
    assert "-f" in result.stderr and Path("out.syscap").read_text() == "precious" and not os.path.exists("ran")


def test_many_short_programs_are_held_within_a_low_descriptor_limit():
    machine.need("perf_event")
    build("prog", "KEEP void hot(void) { BURN(12); } int main(void) { hot(); }")
    script = "for i in $(seq 90); do cp prog p$i; echo $i >> p$i; ./p$i; rm p$i; done; rm prog"
    run("prlimit", "--nofile=64", CAPSYM, "record", "out.syscap", "--", "sh", "-c", script)
    assert len({stack.split(";")[0] for stack in folded("out.syscap") if stack.endswith(";main;hot")}) >= 85


def test_a_container_is_let_go_so_that_it_can_be_unmounted():
    machine.need("root", "namespaces")
    build("prog", "HOT(hot_inside) int main(void) { hot_inside(); usleep(300000); }", "-static")
    script = "mkdir box; mount -t tmpfs none box; mv prog box; chroot box /prog; umount box"
    assert count_ending(folded(record("unshare", "-m", "sh", "-ec", script)), "main;hot_inside") > 50


def test_bundling_again_after_a_rebuild_keeps_the_names_that_were_held():
    same_id = "-Wl,--build-id=0x" + "12" * 20
    source = "HOT(NAME) int main(void) { NAME(); }"
    capture = record(build("prog", source, "-DNAME=hot_first", same_id))
    before = folded(capture)
    build("prog", source, "-DNAME=decoy_two", same_id)
    capsym("bundle", capture)
    assert folded(capture) == before and count_ending(before, "main;hot_first") > 50


def test_a_stock_style_capture_of_this_boot_gets_the_running_kernels_names():
    machine.need("kernel-samples")
    address = next(int(line.split()[0], 16) for line in open("/proc/kallsyms") if line.endswith(" vfs_read\n"))
    for name, age_seconds, expected in [("now", 0, "vfs_read"), ("other", 3600, "(kernel)")]:
        begin = time.monotonic_ns()
        with syscap.Writer(name, begin=begin, end=begin + 10, wall=time.time() - age_seconds) as out:
            out.sample(begin + 1, 7, [syscap.KERNEL, address + 4])
        capsym("bundle", name)
        assert stock_names(name) == [(7, [expected])]
