# SPDX-License-Identifier: LGPL-2.1-or-later
"""Captures that are compressed or go through pipes."""
import gzip
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support import corpus, machine, perfdata, syscap
from support.tools import CAPSYM, Elf, build, capsym, count_ending, folded, info, run, stock_names, wait_until

ENDINGS = {"gzip": ".gz", "zstd": ".zst"}
STACKS = {"app;work": 3000}


@pytest.fixture(params=ENDINGS)
def program(request):
    machine.need(request.param)
    return request.param


@pytest.fixture
def plain():
    """An unbundled capture that is larger than the blocks in which it is unpacked."""
    lib = Elf(build("lib.so", "void work(void) {}", "-shared"))
    with syscap.Writer("c.syscap") as out:
        out.process(1, 7, "app")
        lib.map(out, 2, 7)
        for time in range(3, 3003):
            out.sample(time, 7, [lib["work"]])
        out.embed(4, "/noise", os.urandom(300000))
    return Path("c.syscap")


def shell(line, **options):
    return run("bash", "-o", "pipefail", "-c", line, env=os.environ | {"capsym": str(CAPSYM)}, **options)


def test_every_command_reads_by_content(plain, program):
    capsym("bundle", plain)
    shell(f"{program} <c.syscap >packed; (head -c 999 c.syscap | {program}; tail -c +1000 c.syscap | {program}) >two")
    for command in ("report", "symbols", "export --format=folded"):
        expected = shell(f"$capsym {command} c.syscap").stdout
        assert "work" in expected
        for line in ("{} packed", "{} two", "{} - <packed", "cat packed | {} -", "cat c.syscap | {} -",
                     "{} <(cat packed)", "(head -c 1 packed; sleep 0.05; tail -c +2 packed) | {} -"):
            assert shell(line.format(f"$capsym {command}")).stdout == expected, line
    assert info("packed")["samples"] == 3000


@pytest.mark.parametrize("command", ["bundle", "merge"])
def test_an_ending_or_a_dash_says_how_to_write(plain, program, command):
    capsym("bundle", plain)
    name = "out.syscap" + ENDINGS[program]
    assert f"in Sysprof, unpack it with “{program} -d”" in capsym(command, plain, "-o", name).stderr
    assert os.stat(name).st_mode & 0o777 == 0o600
    assert "use -f" in capsym(command, plain, "-o", name, status=1).stderr
    run(program, "-d", name)
    assert stock_names("out.syscap") == [(7, ["work"])] * 3000
    assert "standard output" in shell(f"cat c.syscap | $capsym {command} - -o - | cat >sent").stderr
    assert Path("sent").read_bytes() == Path("out.syscap").read_bytes() and not Path("-").exists()


def test_an_import_is_compressed_or_sent(program):
    Path("perf.data").write_bytes(corpus.perf_data("<", perfdata.USUAL).as_file())
    shell(f"$capsym import perf.data -o out{ENDINGS[program]}; $capsym import perf.data -o - | cat >sent")
    run(program, "-d", "out" + ENDINGS[program])
    assert folded("out") == folded("sent") != {}


def test_bundling_in_place_keeps_the_compression(plain, program):
    shell(f"{program} <c.syscap >packed; chmod 640 packed")
    capsym("bundle", "packed")
    run(program, "-t", "packed")
    assert folded("packed") == STACKS and os.stat("packed").st_mode & 0o777 == 0o640


def test_a_failed_write_leaves_the_input_whole(plain, program):
    shell(f"{program} <c.syscap >packed")
    before, size = Path("packed").read_bytes(), plain.stat().st_size
    for limit in (1000, size):
        capsym("bundle", "packed", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit,) * 2))
    assert "it is a capture" in capsym("export", "--format=folded", plain, "-o", "packed", status=1).stderr
    assert Path("packed").read_bytes() == before and sorted(os.listdir()) == ["c.syscap", "lib.so", "packed"]


def test_damage_is_refused(plain, program):
    shell(f"{program} <c.syscap >packed")
    data = Path("packed").read_bytes()
    Path("cut").write_bytes(data[:-50000])
    Path("changed").write_bytes(data[:-50000] + bytes([data[-50000] ^ 1]) + data[-49999:])
    assert "cannot be unpacked" in capsym("bundle", "changed", status=1).stderr
    assert f"cut short; copy it again, or pipe it through “{program} -dc”" in capsym("info", "cut", status=1).stderr
    shell(f"({program} -dc <cut || true) | $capsym bundle - >rest")
    assert folded("rest") == STACKS


def test_unpacking_has_a_limit(plain):
    machine.need("zstd")
    shell("(head -c 256 c.syscap; head -c 200M /dev/zero) | zstd >bomb")
    assert "limit of 2000 times its size" in capsym("info", "bomb", status=1).stderr
    assert "not a Sysprof capture" in shell("(yes || true) | $capsym info -", status=1).stderr
    assert "set TMPDIR" in shell("cat c.syscap | TMPDIR=/none $capsym info -", status=1).stderr


def test_an_interrupt_ends_the_wait_for_a_pipe(plain):
    bundle = subprocess.Popen([CAPSYM, "bundle", "-", "-o", "out"], stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    bundle.stdin.write(plain.read_bytes())
    bundle.stdin.flush()
    bundle.send_signal(signal.SIGINT)
    assert bundle.wait(60) == 1 and b"no file was changed" in bundle.communicate()[1] and not Path("out").exists()


@pytest.fixture
def app():
    machine.need("perf_event")
    return build("app", 'KEEP void work(void) { BURN(100); } int main(void) { work(); puts("printed"); return 3; }')


def test_record_compresses_at_the_end(app, program):
    name = "c.syscap" + ENDINGS[program]
    assert "in Sysprof, unpack it" in capsym("record", name, "--", app, status=3).stderr
    run(program, "-t", name)
    assert count_ending(folded(name), "main;work") > 0 and sorted(os.listdir()) == ["app", name]


def test_a_killed_recorder_leaves_a_capture_under_the_compressed_name():
    recorder = subprocess.Popen([CAPSYM, "record", "--no-perf", "c.gz", "--", "cat"], stdin=subprocess.PIPE)
    wait_until(Path("c.gz").exists)
    recorder.kill()
    recorder.communicate()
    capsym("bundle", "c.gz")
    assert gzip.decompress(Path("c.gz").read_bytes()) and info("c.gz")["bundled"]


def test_record_to_standard_output(app):
    assert "printed\n" in shell("$capsym record - -- ./app | cat >sent", status=3).stderr
    assert count_ending(folded("sent"), "main;work") > 0 and sorted(os.listdir()) == ["app", "sent"]
    assert info("sent")["damaged_bytes"] == 0


def test_a_recording_that_nobody_takes_is_kept(app):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([CAPSYM, "record", "-", "--", app], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert result.returncode == 1 and "Broken pipe; the capture is saved as" in result.stderr
    assert count_ending(folded("unsent.syscap"), "main;work") > 0


def test_nothing_is_recorded_for_a_terminal_or_a_closed_output():
    ends = pty.openpty()
    result = subprocess.run([CAPSYM, "record", "--no-perf", "-", "--", "touch", "ran"], stdout=ends[1],
                            stderr=subprocess.PIPE, text=True)
    for end in ends:
        os.close(end)
    assert result.returncode == 1 and "a capture to a terminal" in result.stderr
    assert "standard output" in shell("$capsym record --no-perf - -- touch ran >&-", status=1).stderr
    assert os.listdir() == []
