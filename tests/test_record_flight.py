# SPDX-License-Identifier: LGPL-2.1-or-later
"""`record --keep` and `--rotate`: each file is complete on its own."""
import collections
import os
import signal
import struct
from pathlib import Path

import pytest

from support import machine, syscap
from support.tools import CAPSYM, build, capsym, capsym_for_nobody, count_ending, folded, info, run, stock_names
from support.tools import wait_until
from test_record_library import python

ENDLESS = 'HOT(hot) int main(void) { hot(); puts("up"); fflush(stdout); for (;;) hot(); }'

# All that names its last phase is old by then. The library is deleted, and was loaded by a grandparent that has gone.
# The thread that sleeps has the name of its creator, which has ended.
SERVER = """#include <sys/prctl.h>
KEEP void *sleeps(void *unused) { pause(); return NULL; }
void *creates(void *unused) {
  prctl(PR_SET_NAME, "janitor");
  pthread_create(&(pthread_t){0}, NULL, sleeps, NULL);
  return NULL;
}
int main(void) {
  void *work = dlopen("./libwork.so", RTLD_NOW);
  ((void (*)(void))dlsym(work, "early"))();
  unlink("libwork.so");
  if (fork() || fork()) _exit(0);
  pthread_create(&(pthread_t){0}, NULL, creates, NULL);
  usleep(2700000);
  long long since = clock_ns(CLOCK_MONOTONIC);
  for (int has_said = 0; access("done", F_OK);) {
    ((void (*)(void))dlsym(work, "late"))();
    if (clock_ns(CLOCK_MONOTONIC) - since > 600000000 && !has_said++) puts("late"), fflush(stdout);
  }
}"""


def span(path):
    return struct.unpack_from("=qq", syscap.Capture(path).header, 72)


def numbered():
    return sorted(Path().glob("c.*.syscap"), key=lambda path: int(path.name.split(".")[1]))


def snapshot(recorder, path):
    recorder.send_signal(signal.SIGUSR2)
    wait_until(lambda: os.path.exists(path))
    return Path(path)


def total(stacks, part):
    return sum(weight for stack, weight in stacks.items() if part in stack)


def test_a_snapshot_has_only_the_last_moments_with_all_their_names(start):
    machine.need("perf_event")
    build("libwork.so", "HOT(early) HOT(late)", "-shared", "-fPIC")
    recorder = start(CAPSYM, "record", "--keep=0.5", "--waits", "c.syscap", "--",
                     "sh", "-c", '"$0"; exec sleep 99', build("server", SERVER, "-pthread"), waits=False)
    try:
        assert recorder.stdout.readline()
        first, second = snapshot(recorder, "c.1.syscap"), snapshot(recorder, "c.2.syscap")
    finally:
        Path("done").touch()
    recorder.terminate()
    assert recorder.wait(60) == 0 and len(numbered()) == 3 and not os.path.exists("c.syscap")

    for path in first, second:
        begin, end = span(path)
        assert end - begin == 5e8 and path.stat().st_mode & 0o777 == 0o600
        assert all(begin <= frame.time < end for frame, _ in syscap.Capture(path).stacks())
        assert total(folded(path), "main;late") > 10 and total(folded(path), "early") == 0
        assert total(folded(path, "--event=wait"), ";sleeps;") == end - begin
        assert "janitor" in capsym("report", "--by=thread", path).stdout
        assert syscap.Capture(path).counters()
    assert sum("late" in names for _, names in stock_names(first)) > 10


@pytest.mark.parametrize("user", ["the caller", "nobody"])
def test_rotated_files_meet_and_hold_each_moment_once(user, folder):
    machine.need("perf_event", as_nobody=user == "nobody")
    program = build("prog", """KEEP void *sleeps(void *unused) { pause(); return NULL; }
      KEEP void hot(void) { BURN(900); }
      int main(void) {
        pthread_create(&(pthread_t){0}, NULL, sleeps, NULL);
        long long start = clock_ns(CLOCK_MONOTONIC);
        hot();
        printf("%d %lld %lld", getpid(), start, clock_ns(CLOCK_MONOTONIC));
      }""", "-pthread")
    recorder = capsym_for_nobody(folder) if user == "nobody" else [CAPSYM]
    pid, start, stop = map(int, run(*recorder, "record", "--rotate=0.2", "--waits", "--event=cpu-clock", "c.syscap",
                                    "--", program).stdout.split())
    spans = list(map(span, numbered()))
    assert len(spans) > 1 and all(before[1] == after[0] for before, after in zip(spans, spans[1:]))

    times = [frame.time for path in numbered() for frame, _ in syscap.Capture(path).stacks()]
    assert len(set(times)) == len(times)
    assert sum(total(folded(path), "main;hot") for path in numbered()) > 800
    for path, (begin, end) in zip(numbered(), spans):
        weights = collections.Counter()
        for sample in syscap.Capture(path).extra_samples():
            weights[sample.tid] += sample.weight
        if start + 2e8 < begin and end < stop:
            assert weights.pop(pid) == pytest.approx(end - begin, rel=0.01)
            assert list(weights.values()) == [end - begin] == [total(folded(path, "--event=wait"), ";sleeps;")]


def test_remembered_names_and_lines_are_those_that_bundling_finds():
    machine.need("perf_event")
    program = build("prog", "HOT(one)\nHOT(two)\nint main(void) { one(); two(); one(); }", "-g")
    capsym("record", "--rotate=0.15", "c.syscap", "--", program)
    for path in numbered():
        Path("bare").write_bytes(syscap.Capture(path).without_symbols())
        capsym("bundle", "bare")
        assert len({capsym("report", "--by=line", capture).stdout for capture in (path, "bare")}) == 1
    assert len(numbered()) > 1


@pytest.mark.parametrize("name, first, magic", [("c.syscap.zst", "c.1.syscap.zst", b"\x28\xb5"),
                                                ("c.gz", "c.1.gz", b"\x1f\x8b")])
def test_rotated_files_are_compressed_if_the_name_says_so(name, first, magic):
    machine.need("perf_event")
    capsym("record", "--rotate=60", name, "--", build("prog", "HOT(hot) int main(void) { hot(); }"))
    assert Path(first).read_bytes().startswith(magic) and count_ending(folded(first), "main;hot") > 50


def test_only_its_own_files_are_deleted_and_none_is_replaced(start):
    machine.need("perf_event")
    for name in "c.syscap", "c.7.syscap":
        Path(name).write_text("precious")
    recorder = start(CAPSYM, "record", "-f", "--keep=1", "--max-files=2", "c.syscap", "--", build("prog", ENDLESS))
    snapshot(recorder, "c.8.syscap").write_text("precious")
    Path("c.9.syscap").write_text("precious")
    for number in 10, 11, 12:
        snapshot(recorder, f"c.{number}.syscap")
    recorder.terminate()
    assert recorder.wait(60) == 0
    assert [path.name for path in numbered()] == [f"c.{number}.syscap" for number in (7, 8, 9, 12, 13)]
    assert all(path.read_text() == "precious" for path in [Path("c.syscap"), *numbered()[:3]])


def test_a_killed_recorder_leaves_only_whole_files(start):
    machine.need("perf_event")
    program = start(build("prog", ENDLESS))
    recorder = start(CAPSYM, "record", "--rotate=0.05", "c.syscap", "-p", program.pid, waits=False)
    wait_until(lambda: len(numbered()) >= 3)
    recorder.kill()
    recorder.wait()
    assert all(info(path)["bundled"] and syscap.Capture(path).leftover == 0 for path in numbered())
    assert set(os.listdir()) - {".cache"} == {"prog", *map(str, numbered())}


def test_a_full_disk_costs_only_that_snapshot(start):
    machine.need("perf_event", "root", "namespaces")
    os.mkdir("small")
    recorder = start("unshare", "-m", "sh", "-c", 'mount -t tmpfs -o size=8m none small; exec "$@"', "-",
                     CAPSYM, "record", "--keep=5", "small/c.syscap", "--", build("prog", ENDLESS))
    small = Path(f"/proc/{recorder.pid}/cwd/small")
    run("sh", "-c", f"cat /dev/zero >{small}/filler", status=1)
    recorder.send_signal(signal.SIGUSR2)
    assert any("No space left on device; that file is skipped" in line for line in recorder.stderr)
    (small / "filler").unlink()
    assert count_ending(folded(snapshot(recorder, small / "c.1.syscap")), "main;hot") > 50
    recorder.terminate()
    assert recorder.wait(60) == 0


def test_python_functions_and_generated_code_are_named_in_every_file(start):
    machine.need("perf_event", "process_vm_readv", "/usr/bin/python3", "x86-64")
    Path("job.py").write_text("def spin():\n    while True: pass\nspin()")
    jit = build("jit", """int main(void) {
      char path[64], *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      memcpy(code, SPIN_CODE, sizeof SPIN_CODE);
      sprintf(path, "/tmp/perf-%d.map", getpid());
      FILE *map = fopen(path, "w");
      fprintf(map, "%lx 16 generated\\n", (long)code), fclose(map);
      puts(path), fflush(stdout);
      for (;;) RUN_SPIN(code, 100);
    }""")
    recorder = start(CAPSYM, "record", "--rotate=0.3", "c.syscap", "--", "sh", "-c", '"$0" & /usr/bin/python3 job.py',
                     jit, waits=False)
    perf_map = recorder.stdout.readline().strip()
    try:
        wait_until(lambda: sum(total(stacks, ";spin") > 0 and total(stacks, ";generated") > 0
                               for stacks in map(folded, numbered())) >= 3)
    finally:
        recorder.terminate()
        recorder.wait(60)
        os.remove(perf_map)


def test_java_methods_are_named_while_the_jvm_runs(start):
    machine.need("perf_event", "java", "javac")
    Path("Job.java").write_text("""class Job { static long x;
      static void spin() { for (int i = 0; i < 1000000; i++) x += i * x + 1; }
      public static void main(String[] arguments) { for (;;) spin(); } }""")
    recorder = start(CAPSYM, "record", "--rotate=1", "--max-files=0", "c.syscap", "--", "java", "Job.java", waits=False)
    try:
        wait_until(lambda: any(total(folded(path), "Job.") > 0 for path in numbered()[-1:]))
    finally:
        recorder.terminate()
        recorder.wait(60)


def test_what_has_ended_long_ago_is_released(start):
    machine.need("perf_event")
    build("prog", "int main(void) { BURN(5); }")
    recorder = start(CAPSYM, "record", "--keep=0.1", "c.syscap", "--", "sh", "-c",
                     "for i in $(seq 10); do cp prog gone$i; truncate -s 1M gone$i; ./gone$i; rm gone$i; done;"
                     "echo; exec sleep 99 >&- 2>&-")

    def count_held_bytes():
        listing = run("find", "-L", f"/proc/{recorder.pid}/fd", "-maxdepth", "1", "-links", "0", "-printf", r"%b\n",
                      status=None)
        return 512 * sum(map(int, listing.stdout.split()))
    wait_until(lambda: count_held_bytes() < 1 << 20)
    assert b"gone" not in b"".join(frame.body for frame in syscap.Capture(snapshot(recorder, "c.1.syscap")).frames
                                   if frame.type == syscap.MAP)
    recorder.terminate()
    assert recorder.wait(60) == 0


RUN_WITH_A_SNAPSHOT = """
        import threading, time

        def ask():
            while recorder.get_n_samples() < 100:
                time.sleep(0.01)
            recorder.snapshot()
        threading.Thread(target=ask).start()
        recorder.run(None)"""


def test_the_library_takes_snapshots():
    machine.need("perf_event")
    said = python(f"""
        recorder = new_recorder("{build('prog', ENDLESS)}")
        recorder.set_keep(10**10, 0)
        for source in Capsym.ProcessSource(), Capsym.SamplerSource(), Capsym.SymbolsSource():
            recorder.add_source(source)
        recorder.connect("saved", lambda _, path: (print(path), recorder.stop()))
        assert not recorder.snapshot()
        {RUN_WITH_A_SNAPSHOT}
        print(recorder.get_saved_path())""").stdout
    assert said.split()[-2:] == ["c.1", "c.2"] and count_ending(folded("c.1"), "main;hot") > 50


@pytest.mark.parametrize("options, status, message", [
    (["--keep=0"], 2, "--keep takes seconds"), (["--keep=1", "--rotate=1"], 2, "cannot be used with"),
    (["--max-files=3"], 2, "needs --keep or --rotate"), (["--rotate=1", "-"], 2, "cannot write to standard output"),
    (["--keep=1", "absent/c.syscap"], 1, "No such file"), (["--keep=1", "."], 1, "Is a directory")])
def test_mistakes_show_before_the_command_runs(options, status, message):
    assert message in capsym("record", *options, "--", "touch", "ran", status=status).stderr and os.listdir() == []


def build_unknown_python():
    return build("python3", """HOT(Py_GetVersion)
      int main(void) { Py_GetVersion(); puts("up"); fflush(stdout); for (;;) Py_GetVersion(); }""", "-rdynamic")


@pytest.mark.parametrize("option", ["--keep=0.3", "--rotate=600"])
def test_every_file_says_why_python_functions_are_missing(start, option):
    machine.need("perf_event")
    recorder = start(CAPSYM, "record", option, "c.syscap", "--", build_unknown_python())
    for number in range(1, 4):
        snapshot(recorder, f"c.{number}.syscap")
    recorder.terminate()
    assert recorder.communicate(timeout=60)[1].count("did not support that version") == 1
    for path in numbered():
        assert sum("did not support that version" in warning for warning in info(path)["warnings"]) == 1, path


def test_the_sampler_warns_of_python_even_after_a_snapshot_did():
    machine.need("perf_event")
    said = python(f"""
        recorder = new_recorder("{build_unknown_python()}")
        recorder.set_keep(10**10, 0)
        sampler = Capsym.SamplerSource()
        sampler.connect("warning", lambda _, message: print(message))
        for source in Capsym.ProcessSource(), sampler, Capsym.RuntimesSource():
            recorder.add_source(source)
        recorder.connect("saved", lambda *_: recorder.stop())
        {RUN_WITH_A_SNAPSHOT}""").stdout
    assert any("did not support that version" in warning for warning in info("c.1")["warnings"])
    assert said.count("did not support that version") == 1
