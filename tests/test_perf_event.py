# SPDX-License-Identifier: LGPL-2.1-or-later
"""The unhappy side of perf_event_open(2): full rings, older kernels, offline processors and little locked memory."""
import os
import shutil

import pytest

from support import machine, syscap
from support.tools import CAPSYM, build, capsym, count_ending, folded, info, module_info, record, run

# Stops the recorder, and then maps far more than a ring holds. All of it happens on one processor, and so in one ring.
FLOOD = """#include <sched.h>
void flood(void) {
  cpu_set_t set = {0}; CPU_SET(sched_getcpu(), &set); sched_setaffinity(0, sizeof set, &set);
  kill(getppid(), SIGSTOP);
  for (int i = 0; i < 60000; i++) munmap(mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}
#define RESUME() kill(getppid(), SIGCONT)
"""

# Answers as a kernel would that lacks what REFUSES tests for.
OTHER_KERNEL = """#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
long syscall(long number, ...) {
  va_list list; long x[6]; va_start(list, number);
  for (int i = 0; i < 6; i++) x[i] = va_arg(list, long);
  struct perf_event_attr *attr = (void *)x[0];
  if (number == SYS_pidfd_open || (number == SYS_perf_event_open && (REFUSES))) {
    errno = number == SYS_pidfd_open ? ENOSYS : ERROR;
    return -1;
  }
  return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, x[0], x[1], x[2], x[3], x[4], x[5]);
}"""
LINUX_4 = ("attr->build_id || attr->ksymbol || attr->read_format >= 16", "EINVAL")


def on_other_kernel(refuses, error):
    shim = build("kernel.so", OTHER_KERNEL, "-shared", "-fPIC", f"-DREFUSES={refuses}", f"-DERROR={error}")
    return os.environ | {"LD_PRELOAD": str(shim)}


def test_lost_records_are_counted_and_reported():
    machine.need("perf_event")
    program = build("prog", FLOOD + """int main(void) {
      flood(); RESUME(); usleep(200000); mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }""")
    result = capsym("record", "out.syscap", "--", program)
    lost = info("out.syscap")["lost"]
    assert 1000 < lost < 70000 and f"{lost} samples or events were lost" in result.stderr


@pytest.mark.parametrize("kernel", ["this", "older"])
def test_a_lost_exec_does_not_leave_the_old_programs_names(kernel):
    machine.need("perf_event")
    # The two functions are at one address.
    source = "KEEP void NAME(int ms) { BURN(ms); }\n" + FLOOD + "int main(void) { MAIN; }"
    build("old", source, "-static", "-DNAME=in_old", '-DMAIN=in_old(60); flood(); execl("./new", "./new", NULL)')
    build("new", source, "-static", "-DNAME=in_new", "-DMAIN=RESUME(); in_new(900)")
    result = capsym("record", "c", "--", "./old", env=on_other_kernel(*LINUX_4) if kernel == "older" else None)
    stacks = folded("c")
    assert 20 < count_ending(stacks, "in_old") < 90, stacks
    assert sum(count for stack, count in stacks.items() if stack.startswith("new;") and "in_new" in stack) > 300
    assert "no names" in result.stderr and module_info("c", "[unknown]")["problem"] == "maps-lost"
    capsym("bundle", "c")
    assert folded("c") == stacks


def test_a_lost_map_does_not_leave_the_old_librarys_names():
    for name in ("old", "new"):
        build(f"lib{name}.so", f"KEEP void in_{name}(int ms) {{ BURN(ms); }}", "-shared", "-fPIC")
    stacks = folded(record(build("prog", FLOOD + """int main(void) {
      void *library = dlopen("./libold.so", RTLD_NOW); void (*old)(int) = dlsym(library, "in_old");
      old(60); flood(); dlclose(library);
      void (*new)(int) = dlsym(dlopen("./libnew.so", RTLD_NOW), "in_new");
      RESUME(); assert(new == old); new(900); }""")))
    assert 20 < count_ending(stacks, "main;in_old") < 90 and count_ending(stacks, "main;in_new") > 300, stacks


def test_a_larger_buffer_holds_more_maps():
    machine.need("root")
    capture = record(build("prog", FLOOD + "int main(void) { flood(); RESUME(); }"),
                     options=["--buffer-size=4096", "--unwind=fp"])
    assert info(capture)["lost"] == 0 and len(list(syscap.Capture(capture).maps())) > 60000


def test_records_that_wrap_round_a_small_ring_stay_whole():
    source = """KEEP void down(int n) { if (n > 0) down(n - 1); else FOR_MS(400) { BURN(1); usleep(5000); } }
    int main(void) { down(20); }"""
    capture = record(build("prog", source, "-O0"), options=["--buffer-size=2"])
    stacks = folded(capture, "--no-kernel")
    assert sum(stacks.values()) > 200
    assert count_ending(stacks, "main" + ";down" * 21) == count_ending(stacks, "down") > 150


def test_a_kernel_without_build_ids_still_tells_a_program_from_its_successor():
    for name in ("first", "second"):
        build(name, f"HOT(in_{name}) int main(void) {{ in_{name}(); }}")
    script = "cp first prog; ./prog; cat second > prog; ./prog; rm prog first second"
    capture = record("sh", "-c", script, env=on_other_kernel(*LINUX_4))
    stacks = folded(capture)
    assert 60 < count_ending(stacks, "main;in_first") < 180 and 60 < count_ending(stacks, "main;in_second") < 180
    assert len({build_id for *_, path, build_id in syscap.Capture(capture).maps() if path.endswith("/prog")}) == 2


def test_a_processor_that_goes_offline_as_it_is_opened_is_passed_over():
    machine.need("taskset")
    cpu = max(os.sched_getaffinity(0))
    program = build("prog", "HOT(hot) int main(void) { hot(); }")
    capture = record("taskset", "-c", cpu, "sh", "-c", f"exec {program}",
                     env=on_other_kernel(f"(int)x[2] >= 0 && (int)x[2] != {cpu}", "ENODEV"))
    assert count_ending(folded(capture), "main;hot") > 60
    assert {frame.cpu for frame, _ in syscap.Capture(capture).stacks()} == {cpu}


def test_without_locked_memory_the_rings_shrink_or_the_limit_is_named(folder):
    machine.need("root", "setpriv", "prlimit")
    machine.need("perf_event", as_nobody=True)
    with open("/proc/sys/kernel/perf_event_paranoid") as level:
        if int(level.read()) < 0:
            pytest.skip("needs a kernel that limits locked memory")

    # The kernel's allowance is for all of a user's processes, so this user is no other test's.
    user = machine.NOBODY - 1
    os.chown(folder, user, user)
    command = ["prlimit", "--memlock=0", "setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups",
               shutil.copy(CAPSYM, folder), "record", "-f"]
    program = build("prog", "HOT(hot) int main(void) { hot(); }")
    run(*command, "--", program)
    assert count_ending(folded("capture.syscap"), "main;hot") > 60
    assert "ulimit -l" in run(*command, "--buffer-size=4096", "--", program, status=1).stderr
