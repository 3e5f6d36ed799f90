# SPDX-License-Identifier: LGPL-2.1-or-later
"""The flags of `record`, its counters and terminal, and what a command writes itself."""
import os
import pty
import re
import sys
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import CAPSYM, build, capsym, count_ending, folded, info, record, run

BUSY = "HOT(hot) int main(void) { hot(); }"


def origin(capture):
    notes = (syscap.c_string(frame.body, 40) for frame in syscap.Capture(capture).frames
             if frame.body.startswith(b"capsym.recording\0"))
    return dict(line.split("=") for note in notes for line in note.splitlines())


def test_the_command_is_split_like_a_shells_and_gets_its_variables_and_input():
    result = capsym("record", "--no-perf", "-e", "A=b=c", "--env=EMPTY=", "--no-battery", "--no-throttle",
                    "--no-sysprofd", "-c", """sh -c 'echo "$A,${EMPTY-unset},$(cat)"; exit 3'""",
                    input="typed", status=3)
    assert result.stdout == "b=c,,typed\n" and result.stderr.count("\n") == 1
    assert info("capture.syscap")["samples"] == 0


def test_version():
    assert capsym("record", "--version").stdout == capsym("--version").stdout


@pytest.mark.parametrize("flag", ["--memprof", "--speedtrack", "--rapl", "--scheduler", "--session-bus", "--system-bus",
                                  "--gnome-shell", "--power-profile=performance", "--monitor-bus=x"])
def test_sysprofs_other_instruments_are_refused_with_the_way_to_get_them(flag):
    said = capsym("record", flag, "--", "touch", "ran", status=2).stderr
    assert f"sysprof-cli --no-decode {flag.partition('=')[0]}" in said and "capsym bundle" in said
    assert not os.listdir()


@pytest.mark.parametrize("arguments, cause", [
    ("--unwind=lbr", "fp or dwarf"), ("--unwind=fp --stack-size=64", "cannot be used with"),
    ("--stack-size=65529", "1 to 65528"), ("--frequency=0", "--frequency takes"), ("--buffer-size=-1", "--buffer-size"),
    ("--duration=0", "seconds"), ("--duration=nan", "seconds"), ("--duration=5m", "seconds"),
    ("--event=nothing", "page-faults"), ("-e A -- true", "VAR=VALUE"), ("--gtk", "need a command"),
    ("-c ' ", "into words"), ("-c true -- true", "not both"), ("out true", "after “--”"), ("--merge", "only captures"),
])
def test_bad_usage(arguments, cause):
    said = capsym("record", *arguments.split(), status=2).stderr
    assert cause in said and said.count("\n") == 1 and not os.listdir()


def test_frequency_and_buffer_size():
    program = build("prog", BUSY)
    slow, fast = (count_ending(folded(record(program, options=[f"--frequency={rate}", "--buffer-size=100"])), "hot")
                  for rate in (250, 2000))
    assert origin("out.syscap")["frequency"] == "2000" and 4 * slow < fast < 16 * slow


def test_every_page_fault_is_a_sample():
    touch = """KEEP void %s(void) { volatile char *pages = mmap(0, %d * 65536, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
                 for (int i = 0; i < %d; i++) pages[i * 65536] = 1; }"""
    program = build("prog", touch % ("few", 20, 20) + touch % ("many", 500, 500) + "int main(void) { few(); many(); }")
    stacks = folded(record(program, options=["--event=faults"]))
    assert 20 <= count_ending(stacks, "few") < 25 and 500 <= count_ending(stacks, "many") < 505
    assert origin("out.syscap").items() >= {"event": "page-faults", "period": "1"}.items()


def test_a_hardware_event_is_sampled_or_refused_by_name():
    machine.need("perf_event")
    result = capsym("record", "--event=instructions", "--", build("prog", BUSY), status=None)
    if result.returncode == 0:
        assert origin("capture.syscap")["event"] == "instructions"
    else:
        assert "Cannot sample instructions" in result.stderr and not os.path.exists("capture.syscap")


def test_counters_follow_the_machine():
    program = build("prog", "HOT(hot) int main(void) { hot(); hot(); hot(); }")
    capsym("record", "--no-perf", "--", program)
    counters = {(category, name): values for category, name, values in syscap.Capture("capture.syscap").counters()}

    load = [values for (category, name), values in counters.items() if name.startswith("Total CPU ")]
    assert len(load) == os.sysconf("SC_NPROCESSORS_ONLN") and all(0 <= v <= 100 for values in load for v in values)
    assert max(counters["CPU Percent", "Combined"]) > 0
    total, = set(counters["Memory", "Total"])
    assert total == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert {a + b for a, b in zip(counters["Memory", "Used"], counters["Memory", "Available"])} == {total}
    assert counters["Network", "RX Bytes"] == sorted(counters["Network", "RX Bytes"])
    if Path("/proc/diskstats").read_text():
        assert counters["Disk", "Total Writes (Combined)"][0] == 0


def test_network_counters_count_what_was_sent():
    machine.need("namespaces")
    # In a network of its own, whose one interface carries nothing else.
    send = """import fcntl, socket, struct
own = socket.socket(type=socket.SOCK_DGRAM)
fcntl.ioctl(own, 0x8914, struct.pack("16sH22x", b"lo", 1))
own.bind(("127.0.0.1", 0))
own.sendto(bytes(5000), own.getsockname())"""
    run("unshare", "-rn", CAPSYM, "record", "--no-perf", "--", sys.executable, "-c", send)
    counters = {name: values for _, name, values in syscap.Capture("capture.syscap").counters()}
    assert counters["TX Bytes"][0] == 0 and 5000 < counters["TX Bytes"][-1] == counters["RX Bytes (lo)"][-1] < 5100


@pytest.mark.parametrize("kind", ["cpu", "memory", "disk", "network"])
def test_each_kind_of_counter_can_be_left_out(kind):
    def list_kinds(*options):
        capsym("record", "-f", "--no-perf", *options, "--", "true")
        return {category.split()[0].lower() for category, _, _ in syscap.Capture("capture.syscap").counters()}
    assert list_kinds(f"--no-{kind}") == list_kinds() - {kind}


def test_on_a_terminal_a_live_line_shows_and_the_command_keeps_the_terminal():
    machine.need("perf_event")
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(CAPSYM, [CAPSYM, "record", "--", "sh", "-c", 'read word </dev/tty; test -t 1 && echo "got $word"'],
                  os.environ | {"TERM": "xterm"})
    shown = b""
    while not re.search(rb"\d:\d\d, \d+ samples?, [\d.]+\S*\s?kB", shown):
        shown += os.read(terminal, 999)
    os.write(terminal, b"this\n")
    while b"capture.syscap: " not in shown:
        shown += os.read(terminal, 999)
    assert os.waitpid(pid, 0)[1] == 0 and b"got this\r\n" in shown
    os.close(terminal)


def build_tracer(body):
    machine.need("/usr/include/sysprof-4/sysprof-capture.h", "pkg-config")
    return build("prog", "#include <sysprof-capture.h>\n#define NOW SYSPROF_CAPTURE_CURRENT_TIME\n" + body,
                 *run("pkg-config", "--cflags", "--libs", "sysprof-capture-4").stdout.split())


WRITER = """SysprofCaptureWriter *trace(const char *variable) {
  SysprofCaptureWriter *out = sysprof_capture_writer_new_from_fd(atoi(getenv(variable)), 0);
  SysprofCaptureAddress stack[] = {sysprof_capture_writer_add_jitmap(out, variable)};
  SysprofCaptureCounter counter = {"Own", .id = sysprof_capture_writer_request_counter(out, 1)};
  strcpy(counter.name, variable);
  sysprof_capture_writer_add_sample(out, NOW, -1, getpid(), getpid(), stack, 1);
  sysprof_capture_writer_add_mark(out, NOW, -1, getpid(), 5, "group", variable, "text");
  sysprof_capture_writer_add_log(out, NOW, -1, getpid(), 1, "domain", variable);
  sysprof_capture_writer_define_counters(out, NOW, -1, getpid(), &counter, 1);
  sysprof_capture_writer_set_counters(out, NOW, -1, getpid(), &(unsigned){counter.id},
                                      &(SysprofCaptureCounterValue){strlen(variable)}, 1);
  return out; }
"""


def test_marks_logs_counters_and_jitmaps_of_each_descriptor_are_merged_and_kept_apart():
    variables = ["SYSPROF_TRACE_FD", "GTK_TRACE_FD", "GJS_TRACE_FD"]
    program = build_tracer(WRITER + """int main(int count, char **words) { assert(getenv("GJS_ENABLE_PROFILER"));
      while (*++words) sysprof_capture_writer_unref(trace(*words)); }""")
    capture = record(program, *variables, options=["--use-trace-fd", "--gtk", "--gjs"])
    frames, stacks = syscap.Capture(capture), folded(capture)

    assert [mark[1:] for mark in frames.marks()] == [(5, "group", variable, "text") for variable in variables]
    assert [syscap.c_string(frame.body, 40) for frame in frames.frames if frame.type == syscap.LOG] == variables
    assert [c[1:] for c in frames.counters() if c[0] == "Own"] == [(name, [len(name)]) for name in variables]
    assert [stacks[f"prog;{variable}"] for variable in variables] == [1, 1, 1]
    names = frames.jitmap()
    assert [names[stack[0]] for _, stack in frames.stacks() if stack[0] in names] == variables


def test_what_a_command_writes_as_it_is_ended_is_kept():
    program = build_tracer(WRITER + """int main(void) {
      sigset_t term; sigemptyset(&term); sigaddset(&term, SIGTERM); sigprocmask(SIG_BLOCK, &term, 0);
      kill(getppid(), SIGTERM); sigwaitinfo(&term, 0); sysprof_capture_writer_unref(trace("SYSPROF_TRACE_FD")); }""")
    capsym("record", "--no-perf", "--use-trace-fd", "--", program)
    assert count_ending(folded("capture.syscap"), "SYSPROF_TRACE_FD") == info("capture.syscap")["named_frames"] == 1


def test_the_marks_that_threads_give_to_the_collector_as_gtk_4_does():
    # More than a ring holds, in bursts that wait for the capture to grow.
    program = build_tracer("""#include <sys/stat.h>
      long size(void) { struct stat status; return stat("capture.syscap", &status) ? 0 : status.st_size; }
      void *work(void *name) {
        for (int i = 0; i < 12000;) {
          long before = size();
          do sysprof_collector_mark(NOW, i, "group", name, "text"); while (++i % 3000);
          while (size() < before + 2000 * 96) usleep(1000);
        }
        return 0; }
      int main(void) { pthread_t t; pthread_create(&t, 0, work, "thread"); pthread_join(t, 0); work("main"); }""")
    capsym("record", "--no-perf", "--gtk", "--", program)
    marks = list(syscap.Capture("capture.syscap").marks())
    for thread in ("main", "thread"):
        assert [duration for _, duration, _, name, _ in marks if name == thread] == list(range(12000))


def test_a_command_that_writes_something_else_harms_nothing():
    said = capsym("record", "--no-perf", "--use-trace-fd", "--", "bash", "-c",
                  "seq 999 >&$SYSPROF_TRACE_FD; seq 999 >&$SYSPROF_CONTROL_FD").stderr
    assert "wrote to SYSPROF_TRACE_FD is not in capture format" in said and info("capture.syscap")["bundled"]
