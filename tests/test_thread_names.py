# SPDX-License-Identifier: LGPL-2.1-or-later
"""A thread has the name that it had at the time of the sample, in recordings and in imports."""
import collections

import pytest

from support import machine, profiles, syscap, tools

POOL = """
KEEP void as_first(void) { BURN(100); }
KEEP void as_second(void) { BURN(101); }
KEEP void inherited(void) { BURN(102); }
KEEP void in_child(void) { BURN(103); }
KEEP void after_exec(void) { BURN(104); }
static void *worker(void *unused) { inherited(); return NULL; }
static void *boss(void *unused) {
  pthread_t thread;
  pthread_setname_np(pthread_self(), "first");
  as_first();
  pthread_create(&thread, NULL, worker, NULL);
  pthread_setname_np(pthread_self(), "second");
  as_second();
  pthread_join(thread, NULL);
  if (fork() == 0) { in_child(); execl("./other", "other", "exec", NULL); }
  wait(NULL);
  return NULL;
}
int main(int argc, char **argv) {
  pthread_t thread;
  if (argc > 1) { after_exec(); return 0; }
  pthread_create(&thread, NULL, boss, NULL);
  pthread_join(thread, NULL);
}"""
FUNCTIONS_BY_NAME = {"first": {"as_first", "inherited"}, "second": {"as_second", "in_child"}, "other": {"after_exec"}}


def record_with_perf(program):
    machine.need("perf", "perf_event")
    tools.run("perf", "record", "-q", "-N", "-g", "-e", "cpu-clock", "-F", 999, "-o", "perf.data", program)
    tools.capsym("import", "perf.data")
    return "perf.syscap"


@pytest.mark.parametrize("record", [tools.record, record_with_perf])
@pytest.mark.parametrize("merged", [False, True])
def test_through_renames_inheritance_fork_and_exec(record, merged):
    tools.build("other", POOL, "-pthread")
    capture = record(tools.build("pool", POOL, "-pthread"))
    if merged:
        tools.capsym("merge", capture, capture, "-o", capture := "merged.syscap")

    ours = set().union(*FUNCTIONS_BY_NAME.values())
    for name, functions in FUNCTIONS_BY_NAME.items():
        assert set(profiles.column(capture, "total", "--comm", name)) & ours == functions


def test_by_thread_has_a_row_for_each_name():
    with syscap.Writer("c.syscap") as out:
        stack = profiles.write_names(out, [b"work"])
        out.process(1, 10, "server")
        out.note(20, 10, "thread", tid=11, name="job-a")
        out.note(30, 10, "thread", tid=12, creator=11)
        out.note(40, 10, "thread", tid=11, name="job-b")
        out.note(60, 10, "thread", tid=11, name="job-a")
        out.note(70, 10, "thread", tid=12, creator=10)  # the id is used again
        for time, tid, count in (10, 11, 1), (20, 11, 2), (45, 11, 4), (45, 12, 8), (65, 11, 16), (75, 12, 32):
            for _ in range(count):
                out.sample(time, 10, stack, tid)

    rows = profiles.report("c.syscap", "--by=thread")["rows"]
    assert collections.Counter({(row["tid"], row["name"]): row["self"] for row in rows}) == {
        (11, "server"): 1, (11, "job-a"): 18, (11, "job-b"): 4, (12, "job-a"): 8, (12, "server"): 32}
    assert len(rows) == 5
