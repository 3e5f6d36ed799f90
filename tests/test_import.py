# SPDX-License-Identifier: LGPL-2.1-or-later
"""`capsym import`: files written by hand, by other machines' perf, and by this machine's."""
import collections
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import machine, perfdata, syscap
from support.importing import import_bytes, perf_record
from support.perfdata import PerfData
from support.syscap import KERNEL, USER
from support.tools import (CAPSYM, Elf, build, capsym, count_ending, folded, info, limit_memory, module_info,
                           public_file, run, stock_names, table_names)

EVERY_FIELD = (1 << 14) - 1
K, M = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000


@pytest.fixture
def lib():
    return Elf(build("lib.so", "HOT(one) HOT(two)", "-shared", "-fPIC"))


def describe(lib, perf):
    perf.comm(0, 7, "prog")
    lib.map(perf, 0, 7)
    for time in (30, 10, 20):
        perf.sample(time, 7, [USER, lib["one"], lib["two"] + 4, 0x7478657420657465, lib["two"]])
    perf.lost(40, 5)
    return perf


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
@pytest.mark.parametrize("fields, attr_size", [(perfdata.USUAL, 64), (EVERY_FIELD, 112), (perfdata.USUAL, 400)])
def test_either_order_and_mode_any_attr_size_and_every_field(lib, order, form, fields, attr_size):
    import_bytes(getattr(describe(lib, PerfData(order, [("cycles", fields)], attr_size)), form)())
    assert folded("perf.syscap") == {"prog;two;one": 3}
    assert [frame.time for frame, _ in syscap.Capture("perf.syscap").stacks()] == [10, 20, 30]
    summary = info("perf.syscap")
    assert (summary["lost"], summary["event"], summary["architecture"]) == (5, "cycles", "s390x")


def test_standard_input(lib):
    subprocess.run([CAPSYM, "import", "-", "-o", "out"], input=describe(lib, PerfData()).as_pipe(), check=True)
    assert folded("out") == {"prog;two;one": 3}


@pytest.mark.parametrize("fields", [perfdata.IP | perfdata.TID | perfdata.TIME, perfdata.IP | perfdata.TID])
def test_samples_without_call_chains_or_times(lib, fields):
    import_bytes(describe(lib, PerfData(events=[("cycles", fields)])).as_file())
    assert folded("perf.syscap") == {"prog;one": 3}


def test_a_build_id_from_the_header_finds_the_file_in_perfs_cache(lib):
    perf = PerfData()
    lib.map(perf, 1, 7, "/gone/lib.so", build_id=None)
    perf.sample(10, 7, [USER, lib["one"]])
    perf.list_build_id("/gone/lib.so", lib.build_id)
    entry = Path(os.environ["PERF_BUILDID_DIR"], ".build-id", lib.build_id[:2], lib.build_id[2:].ljust(38, "0"))
    entry.mkdir(parents=True)
    shutil.move(lib.path, entry / "elf")
    import_bytes(perf.as_file())
    assert table_names("perf.syscap") == [["one"]]


def test_kernel_module_and_guest_maps():
    perf = PerfData()
    perf.map(0, -1, K, K + 0x1000, K + 0x200000, "[kernel.kallsyms]_text", mode=perfdata.KERNEL_MODE)
    perf.map(0, -1, M, M + 0x1000, 0, "/lib/modules/6.1/snd-hda.ko.xz", mode=perfdata.KERNEL_MODE)
    perf.map(0, 0, M, M + 0x1000, 0, "[virtio]", mode=perfdata.GUEST_KERNEL_MODE)
    perf.sample(10, 7, [KERNEL, M + 16, K + 0x200009], mode=perfdata.KERNEL_MODE)
    perf.sample(11, 7, [M + 16], mode=perfdata.GUEST_KERNEL_MODE)
    Path("kallsyms").write_text(f"{K:x} T _text\n{K + 8:x} T start_kernel\n")
    import_bytes(perf.as_file(), "--kallsyms=kallsyms")
    assert folded("perf.syscap") == {"pid-7;start_kernel;snd_hda+0x10": 1, "pid-7;guest:virtio+0x10": 1}


def test_a_file_that_perf_never_finished_or_that_is_cut_anywhere(lib):
    perf = describe(lib, PerfData())
    assert "never finished" in import_bytes(perf.as_file(finished=False)[:-3])
    assert folded("perf.syscap") == {"prog;two;one": 3}

    whole, counts = perf.as_file(), []
    for size in range(0, whole.index(perf.data) + len(perf.data), 37):
        Path("perf.data").write_bytes(whole[:size])
        result = capsym("import", "-f", "perf.data", status=None)
        assert result.returncode in (0, 1) and any(why in result.stderr for why in ("cut short", "empty"))
        counts += [len(table_names("perf.syscap"))] * (result.returncode == 0)
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3}


def compress(data, *options):
    machine.need("zstd")
    return subprocess.run(["zstd", "-c", *options], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("kind", [81, 83])
def test_zstd_records_that_split_other_records(lib, kind):
    perf = describe(lib, PerfData())
    packed = compress(perf.data[:100]) + compress(perf.data[100:])
    pieces = [packed[at:at + 40] for at in range(0, len(packed), 40)]
    perf.data = b"".join(perf.record(83, 0, perf.pack("Q", len(piece)) + piece) if kind == 83 else
                         perf.pack("IHH", 81, 0, 8 + len(piece)) + piece for piece in pieces)
    import_bytes(perf.as_file())
    assert folded("perf.syscap") == {"prog;two;one": 3}


def test_a_zstd_bomb_is_refused():
    perf = PerfData()
    packed = compress(perf.record(200, 0, bytes(65000)) * 256) * 1000
    perf.data = b"".join(perf.pack("IHH", 81, 0, 8 + len(packed[at:at + 60000])) + packed[at:at + 60000]
                         for at in range(0, len(packed), 60000))
    assert "unpack to more" in import_bytes(perf.as_file(), status=1, preexec_fn=limit_memory)


@pytest.mark.parametrize("contents, cause", [
    (b"", "empty"), (b"hello" * 99, "not a perf.data"), (b"PERFFILE" + bytes(200), "before Linux 3.4"),
    (struct.pack("<I252x", syscap.MAGIC), "capsym bundle"), (b"PERFILE2" + struct.pack("<Q", 16), "any event"),
], ids=["empty", "text", "old", "capture", "no-event"])
def test_what_cannot_be_read_gets_its_cause(contents, cause):
    message = import_bytes(contents, status=1)
    assert cause in message and message.count("\n") == 1 and os.listdir() == ["perf.data"]


def test_the_input_is_never_the_output(lib):
    contents = describe(lib, PerfData()).as_file()
    import_bytes(contents, "-o", "perf.data", status=1)
    assert Path("perf.data").read_bytes() == contents


def test_other_machines_files_give_their_counts_and_take_no_name_from_this_one():
    rows = [line.split("\t") for line in public_file("samples.tsv").read_text().splitlines()]
    assert rows
    for name, count in rows:
        capsym("import", public_file(name), "-o", name)
        summary = info(name)
        assert (name, summary["events"][0]["samples"], summary["named_frames"]) == (name, int(count), 0)
        assert len(stock_names(name)) == int(count)
        assert not any("?" in names for pid, names in stock_names(name) if pid != 0)


@pytest.mark.parametrize("name, leaves", [("perf.data.callgraph-3.8", {"chrome": 1000, "libpthread-2.15.so": 27}),
                                          ("perf.data.remmap-3.2", {"libfoo.so": 175})])
def test_other_machines_files_have_perfs_shares(name, leaves):
    capsym("import", public_file(name), "-o", "out")
    counts = collections.Counter()
    for stack, count in folded("out", "--weight=samples").items():
        counts[stack.rpartition(";")[2].partition("+0x")[0]] += count
    assert {module: counts[module] for module in leaves} == leaves


def read_perf_script():
    """Each sample's frames as (address, name, file)."""
    text = run("perf", "script", "-F", "tid,ip,sym,dso", "--no-demangle", "--no-inline", "--max-stack=1024",
               env=os.environ | {"HOME": os.getcwd()}).stdout
    samples = []
    for line in text.splitlines():
        if line.startswith("\t"):
            address, rest = line.split(None, 1)
            name, _, file = rest.rpartition(" (")
            samples[-1].append((int(address, 16), name.partition("@")[0], file[:-1]))
        elif line.strip():
            samples.append([])
    return samples


def list_aliases(file):
    """{name: the addresses that it stands for}, from binutils or the kernel."""
    if file == "[kernel.kallsyms]":
        text = Path("/proc/kallsyms").read_text()
    else:
        build_id = Elf(file).build_id or "00" if os.path.isfile(file) else "00"
        debug = f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
        text = "".join(run("nm", *arguments, status=None).stdout for arguments in ([file], ["-D", file], [debug]))
    places = collections.defaultdict(set)
    for address, _, name in (row[:3] for row in map(str.split, text.splitlines()) if len(row) >= 3):
        places[name.partition("@")[0]].add(address)
    return places


def test_agrees_with_perf_script_on_a_mixed_workload():
    build("libwork.so", "KEEP void in_library(void) { BURN(150); }", "-shared", "-fPIC")
    build("prog", """#include <algorithm>
    #include <map>
    #include <string>
    extern "C" void in_library();
    KEEP void *churn(void *) { FOR_MS(250) { std::map<int, std::string> m; for (int i = 0; i < 999; i++) m[rand()] =
      std::to_string(i * 99999999999LL) + "padding"; } return 0; }
    KEEP void read_zeros() { static char b[65536]; int fd = open("/dev/zero", 0); FOR_MS(200) read(fd, b, sizeof b); }
    int main() { pthread_t t; pthread_create(&t, 0, churn, 0); read_zeros(); pthread_join(t, 0);
      if (fork() == 0) in_library(); else wait(0); }""", "./libwork.so", compiler="g++", language="c++")
    perf_record("-g", "-F", "3000", "--", "./prog")
    capsym("import", "perf.data", "--no-demangle")

    theirs, ours = read_perf_script(), table_names("perf.syscap")
    aliases, differences, compared = {}, collections.Counter(), 0
    assert len(theirs) == len(ours)
    for their_stack, our_stack in zip(theirs, ours):
        for (_, name, file), our_name in zip(their_stack, our_stack):
            if name in ("[unknown]", ""):
                continue
            compared += 1
            if name != our_name.partition("@")[0]:
                places = aliases[file] = aliases.get(file) or list_aliases(file)
                differences[name, our_name] += not places[name] & places[our_name]
    assert compared > 3000 and sum(differences.values()) <= compared / 1000, differences.most_common(9)


def test_perfs_pipe_and_zstd_modes():
    machine.need("perf", "perf_event")
    program = build("prog", "HOT(hot) int main(void) { hot(); }")
    run("sh", "-c", f'HOME=$PWD perf record -q -g -z -o - ./prog | "{CAPSYM}" import -')
    assert count_ending(folded("perf.syscap", "--weight=samples"), "main;hot") > 100
    assert module_info("perf.syscap", program)["verified"] == "inode"


def test_a_program_that_was_replaced_while_perf_ran_is_not_named_from_its_successor():
    source = "HOT(NAME) int main(void) { NAME(); }"
    build("prog", source, "-DNAME=hot")
    build("next", source, "-DNAME=decoy")
    perf_record("-g", "--", "sh", "-c", "./prog; cp next prog; sleep 0.1")
    capsym("import", "perf.data")
    assert module_info("perf.syscap", "/prog")["named_frames"] == 0


@pytest.mark.parametrize("event", ["cpu-clock", "cpu-clock:u"])
def test_the_kernel_lists_its_symbols_only_for_a_file_with_kernel_samples(event):
    machine.need("strace")
    perf_record("-g", "-e", event, "dd", "if=/dev/urandom", "of=/dev/null", "bs=1k", "count=50k", "status=none")
    run("strace", "-f", "-o", "calls", "-etrace=open,openat", CAPSYM, "import", "perf.data")
    has_kernel_samples = any(module["kind"] == "kernel" for module in info("perf.syscap")["modules"])
    assert Path("calls").read_text().count('"/proc/kallsyms"') == has_kernel_samples
