# SPDX-License-Identifier: LGPL-2.1-or-later
"""Data addresses: `record --data`, and `report --by variable`."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from support import machine, profiles, syscap, tools
from support.tools import build, capsym, folded, record, run

PAGES = """#define PAGES(id, n, ...) static volatile char id[(n) * 4096] __attribute__ ((aligned (4096))) __VA_ARGS__
static KEEP void touch (volatile char *at, int n) { while (n--) at[n * 4096] = 1; }
"""
LIBRARY = PAGES + "PAGES (in_library, 50); void library (void) { touch (in_library, 50); }"
PROGRAM = PAGES + """PAGES (zeroed, 300); PAGES (filled, 40, = { 1 });
void library (void);
static KEEP void *on_stack (void *n) { volatile char frame[200 * 4096]; touch (frame, (long)n); return 0; }
static pthread_barrier_t start;
static void *worker (void *n) { pthread_barrier_wait (&start); return on_stack (n); }
int main (int argc, char **argv) {
  prctl (PR_SET_THP_DISABLE, 1, 0, 0, 0);
  pthread_t thread;
  pthread_barrier_init (&start, 0, 2);
  pthread_create (&thread, 0, worker, (void *)150);
  if (argc > 1) { puts (""); fflush (stdout); getchar (); }
  touch (zeroed, 300); touch (filled, 40); library (); on_stack ((void *)100);
  pthread_barrier_wait (&start);
  pthread_join (thread, 0);
  touch (sbrk (700 * 4096), 700);
  touch (malloc (1000 * 4096), 1000);
  int fd = open ("table", O_RDWR | O_CREAT, 0600);
  ftruncate (fd, 60 * 4096);
  touch (mmap (0, 60 * 4096, PROT_WRITE, MAP_PRIVATE, fd, 0), 60);
}"""
VARIABLES = {("zeroed", "prog"): 300, ("filled", "prog"): 40, ("in_library", "lib.so"): 50,
             ("(mapped file)", "table"): 60}
OTHERS = {"(stack)": 250, "(heap)": 700, "(anonymous memory)": 1000}


def build_program(*flags):
    library = build("lib.so", LIBRARY, "-shared", "-fPIC", *flags[:1] if "lld" in "".join(flags) else [])
    return build("prog", PROGRAM, "-w", "-include", "sys/prctl.h", "-include", "pthread.h", library, *flags)


def check(capture, *options):
    rows = profiles.report(capture, "--by=variable", *options)["rows"]
    found = {(row["name"], Path(row["module"]).name): row["self"] for row in rows}
    assert {key: found.get(key) for key in VARIABLES} == VARIABLES
    for name, count in OTHERS.items():
        assert count - 2 <= found[name, "[memory]"] <= count + 30, name


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-fuse-ld=lld"]], ids=["pie", "fixed", "lld"])
def test_each_page_fault_goes_to_what_it_touched(flags):
    capture = record(build_program(*flags), options=["--data"])
    for name in "prog", "lib.so":
        os.unlink(name)
    check(capture)
    assert tools.count_ending(folded(capture), "main;touch") > 2000
    assert "zeroed" not in str(tools.table_names(capture)) + str(folded(capture))


def test_variables_last_through_every_edit_and_are_looked_up():
    capture = record(build_program(), options=["--data", "--event=cpu-clock,page-faults"])
    os.unlink("prog")
    capsym("bundle", capture)
    capsym("merge", capture, "-o", "merged")
    capsym("trim", capture, "--event=page-faults", "-o", "trimmed")
    for path in capture, "merged", "trimmed":
        check(path, "--event=page-faults")
    focused = profiles.column(capture, "self", "--by=variable", "--event=page-faults", "--focus=library")
    assert focused["in_library"] == 50
    symbol, = json.loads(capsym("symbols", "--json", capture, "zeroed").stdout)["symbols"]
    assert (symbol["kind"], symbol["size"]) == ("data", 300 * 4096)
    assert "zeroed" in capsym("symbols", capture, hex(int(symbol["address"], 16) + 5000)).stdout
    assert "record --data" in capsym("report", "--by=variable", profiles.known()[0], status=1).stderr


def test_an_ordinary_user_records_and_bundles_later(folder):
    machine.need("perf_event")
    run(*tools.capsym_for_nobody(folder), "record", "--data", "--no-decode", "c", "--", build_program())
    capsym("bundle", "c")
    check("c")


def test_a_running_process():
    machine.need("perf_event")
    with subprocess.Popen([build_program(), "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with subprocess.Popen([tools.CAPSYM, "record", "--data", "c", "-p", str(process.pid)]):
            tools.wait_until(lambda: Path("c").exists() and b"/prog" in Path("c").read_bytes())
            process.stdin.close()
    check("c")


def test_perf_record_with_data_addresses_is_imported():
    machine.need("perf", "perf_event")
    run("perf", "record", "-o", "perf.data", "-N", "-d", "-e", "page-faults:u", "-c", "1", "--", build_program())
    capsym("import", "perf.data", "-o", "c")
    check("c")


def test_the_kernels_variables_come_from_kallsyms():
    base, module = 0xFFFFFFFF82000000, 0xFFFFFFFFC0000000
    Path("kallsyms").write_text("".join(f"{address:x} {rest}\n" for address, rest in [
        (base - 64, "T work"), (base, "D _sdata"), (base, "D jiffies"), (base + 8, "b tasks"),
        (base + 64, "B __bss_stop"), (module, "d count\t[disk]"), (module + 4, "d last\t[disk]")]))
    with syscap.Writer("c") as out:
        for address in base + 7, base + 8, base + 63, base + 64, module, module + 4, 0xFF11000000001000:
            out.sample(1, 7, [syscap.KERNEL, base - 64], data=address)
    capsym("bundle", "c", "--kallsyms=kallsyms")
    expected = {"jiffies": 1, "tasks": 2, "count": 1, "(unknown)": 3}
    assert profiles.column("c", "self", "--by=variable") == expected
    capsym("bundle", "c")
    assert profiles.column("c", "self", "--by=variable") == expected
    capsym("bundle", "c", "--user-only")
    assert profiles.column("c", "self", "--by=variable") == {"(unknown)": 7}
