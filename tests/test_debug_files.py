# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finding the right debug file: on this machine, during a recording, on a build host and through debuginfod."""
import contextlib
import http.server
import os
import shutil
import signal
import socket
import subprocess
import threading
import urllib.request
from pathlib import Path

import pytest

from support import machine, syscap
from support.places import bytes_of, chains, look_up, names, read_places, rebundle, the_module, write_capture
from support.tools import (CAPSYM, Elf, build, capsym, count_ending, folded, info, module_info, record, run,
                           wait_until)

SOURCE = "INLINE void inner(void) { BURN(120); } static KEEP void NAME(void) { inner(); } int main(void) { NAME(); }"


def split(path="prog", *flags, name="hot", link=False):
    """Builds a stripped program with `.debug` and `.full` files beside it. Returns it, and its hot addresses."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    program = Elf(build(path, SOURCE, "-g", f"-DNAME={name}", *flags))
    hot = bytes_of(path, name)
    shutil.copy(path, f"{path}.full")
    run("objcopy", "--only-keep-debug", path, f"{path}.debug")
    run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={path}.debug"] * link, path)
    return program, hot


def move(source, target):
    """Leaves nothing of `prog`'s debug information but `target`."""
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    os.rename(source, "moving")
    for path in ("prog.debug", "prog.full"):
        Path(path).unlink(missing_ok=True)
    os.rename("moving", target)


def by_id(program, folder):
    return f"{folder}/.build-id/{program.build_id[:2]}/{program.build_id[2:]}.debug"


def assert_resolved(places):
    assert chains(places) >= {"hot", "hot;inner"} and set(names(places)) == {"hot"}


@pytest.mark.parametrize("target, options", [
    ("prog.debug", ""), (".debug/prog.debug", ""), ("root/usr/lib/debug{here}/prog.debug", "--sysroot=root"),
    ("root/usr/lib/debug{id}", "--sysroot=root"), ("d{id}", "--debug-dir=d"), ("d{here}/prog.debug", "--debug-dir=d"),
    ("d/a/b/prog", "--debug-dir=. --debug-dir=d"), ("d/a/any-name", "--debug-dir=d")])
def test_where_debug_files_are_found(target, options, folder):
    program, hot = split(link=True)
    target = target.format(here=folder, id=by_id(program, ""))
    move("prog.debug", target)
    assert_resolved(look_up(program, hot, *options.split()))
    assert Path(the_module()["debug_file"]).resolve() == folder / target


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build-id", "checksum"])
def test_another_builds_debug_file_is_refused(flags):
    split("other", *flags, name="decoy")
    program, hot = split("prog", *flags, link=True)
    assert_resolved(look_up(program, hot))
    move("other.debug", "prog.debug")
    assert not any(place.is_named or place.frames for place in look_up(program, hot))


def test_without_a_build_id_or_link_an_unstripped_file_must_have_the_same_code():
    split("a/prog", "-Wl,--build-id=none", "-O0", name="decoy")
    program, hot = split("prog", "-Wl,--build-id=none")
    os.rename("a/prog.full", "a/prog")
    assert not any(place.is_named for place in look_up(program, hot, "--debug-dir=a"))
    move("prog.full", "a/z/prog")
    assert_resolved(look_up(program, hot, "--debug-dir=a"))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("kept, target, option", [
    ("prog.debug", "host/x/prog.debug", "--debug-dir"), ("prog.full", "host/x/prog", "--debug-dir"),
    ("prog.full", "host{here}/prog", "--sysroot"), ("prog.debug", "host{here}/prog", "--sysroot")])
def test_a_build_host_names_what_a_stripped_target_could_not(linker, kept, target, option, folder):
    machine.need(f"ld.{linker}")
    program, hot = split("prog", f"-fuse-ld={linker}")
    text = run("objdump", "-d", "prog.full").stdout
    stub = next(int(line.split()[-2], 16) for line in text.splitlines() if "call" in line and "<clock_gettime" in line)
    move(kept, target.format(here=folder))
    *before, stub_before = look_up(program, [*hot, stub])
    assert set(names(before)) == {f"prog+{hot[0]:#x}"} and stub_before.name == "clock_gettime@plt"

    os.unlink("prog")
    *after, stub_after = rebundle(f"{option}=host")
    assert_resolved(after)
    assert stub_after.name == "clock_gettime@plt" and rebundle() == [*after, stub_after]


def test_a_debug_file_alone_gives_no_offsets():
    program, hot = split("prog", "-fuse-ld=lld")
    write_capture(program, hot)
    move("prog.debug", "host/prog.debug")
    os.unlink("prog")
    assert not any(place.is_named for place in rebundle("--debug-dir=host"))


def test_a_containers_debug_file_is_found_in_another_layer(folder):
    program, hot = split("lower/bin/prog")
    move("lower/bin/prog.debug", by_id(program, "upper/usr/lib/debug"))
    with syscap.Writer("c") as out:
        out.process(1, 7, "prog")
        out.embed(1, "/proc/7/mountinfo",
                  f"1 0 0:9 / / rw - overlay overlay rw,lowerdir={folder}/lower,upperdir={folder}/upper\n".encode())
        program.map(out, 1, 7, "/bin/prog")
        for vaddr in hot:
            out.sample(2, 7, [program.base + vaddr])
    assert_resolved(rebundle())


def test_a_debug_file_that_is_deleted_during_the_recording():
    split(link=True)
    capture = record("sh", "-c", "./prog; : > prog.debug; rm prog prog.debug")
    assert count_ending(folded(capture, "--inlines"), "hot;inner") > 0


def test_the_debug_file_inside_a_container_that_is_gone():
    machine.need("bwrap", "namespaces")
    program, _ = split("prog", "-static")
    inside = by_id(program, "/usr/lib/debug")
    capture = record("sh", "-c", f"bwrap --perms 0755 --file 8 /prog --file 9 {inside} /prog 8< prog 9< prog.debug")
    assert count_ending(folded(capture, "--inlines"), "hot;inner") > 0
    assert module_info(capture, "/prog")["debug_file"] == inside


@pytest.fixture
def debuginfod(monkeypatch):
    """Call it to start Debian's server on the folder `served`."""
    machine.need("debuginfod")
    with contextlib.ExitStack() as stack:
        def start(build_id):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            server = subprocess.Popen(["debuginfod", "-F", "-d", "index.db", "-p", str(port), "served"],
                                      stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            stack.callback(server.wait)
            stack.callback(server.kill)

            def has_indexed():
                assert server.poll() is None
                with contextlib.suppress(OSError):
                    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                    return opener.open(f"http://127.0.0.1:{port}/buildid/{build_id}/debuginfo").read()

            wait_until(has_indexed)
            use_server(monkeypatch, port)
        yield start


def use_server(monkeypatch, port):
    monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", os.path.abspath("downloads"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_debuginfod_serves_debug_files_and_missing_programs(debuginfod):
    program, hot = split()
    move("prog.full", "served/prog")
    debuginfod(program.build_id)
    assert not any(place.is_named for place in look_up(program, hot, "--no-debuginfod"))
    assert_resolved(rebundle())

    write_capture(program, hot)
    os.unlink("prog")
    assert_resolved(rebundle())


@pytest.fixture
def server(monkeypatch):
    """Answers everything with `server.answer`, or stalls while that is None. `server.asked` lists the paths."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            own.asked.append(self.path)
            if own.answer is None:
                ending.wait()
                return
            ending.wait(own.delay)
            self.send_response(200)
            self.send_header("Content-Length", str(len(own.answer)))
            self.end_headers()
            self.wfile.write(own.answer)

    ending = threading.Event()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        own.asked, own.answer, own.delay = [], None, 0
        threading.Thread(target=own.serve_forever, args=[0.05]).start()
        use_server(monkeypatch, own.server_port)
        yield own
        ending.set()
        own.shutdown()


def write_three_modules():
    """A stripped program and a library with symbols, both sampled, and a stripped program that is not."""
    program, hot = split()
    idle, _ = split("idle")
    idle.base, known = 0x1000000, Elf(build("known.so", "HOT(known)", "-shared", "-fPIC"), base=0x2000000)
    with syscap.Writer("c") as out:
        for elf in (program, idle, known):
            elf.map(out, 1, 7)
        out.sample(2, 7, [program.base + hot[0]])
        out.sample(2, 7, [known["known"]])
    return program


def test_only_sampled_modules_without_symbols_are_asked_for_and_the_answer_is_checked(server):
    program = write_three_modules()
    server.answer = Path("idle.debug").read_bytes()
    assert [place.is_named for place in rebundle()] == [False, True]
    assert server.asked == [f"/buildid/{program.build_id}/debuginfo"]


def test_a_stalled_server_runs_into_the_time_limit(server, monkeypatch):
    write_three_modules()
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    assert "timed out on prog" in capsym("bundle", "c").stderr
    assert read_places("c")[1].name == "known"


FAST_CLOCK = """#include <dlfcn.h>
int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = ((__typeof__(clock_gettime) *)dlsym(RTLD_NEXT, "clock_gettime"))(clock, time);
  long long ns = (time->tv_sec % 100000 * 1000000000LL + time->tv_nsec) * 100;
  if (clock == CLOCK_MONOTONIC) *time = (struct timespec){ns / 1000000000, ns % 1000000000};
  return result;
}"""


@pytest.mark.parametrize("timeout, waits", [(None, False), ("0", True), ("-1", True), ("3600", True)])
def test_the_time_limit_can_be_raised_or_lifted(server, monkeypatch, timeout, waits):
    """The server seems to take two minutes."""
    write_three_modules()
    server.answer, server.delay = Path("prog.debug").read_bytes(), 1.3
    env = {"LD_PRELOAD": str(build("clock.so", FAST_CLOCK, "-shared", "-fPIC")),
           "ASAN_OPTIONS": "verify_asan_link_order=0"} | ({"DEBUGINFOD_TIMEOUT": timeout} if timeout else {})
    capsym("bundle", "c", env=os.environ | env)
    assert read_places("c")[0].is_named == waits


def test_a_terminal_is_told_of_the_download(server, monkeypatch):
    write_three_modules()
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "Downloading symbols for prog" in run("script", "-qec", f"{CAPSYM} bundle c", "/dev/null").stdout


def test_ctrl_c_during_a_download_keeps_what_is_known(server):
    write_three_modules()
    with subprocess.Popen([CAPSYM, "bundle", "c"], stderr=subprocess.PIPE, text=True) as bundler:
        wait_until(lambda: server.asked)
        bundler.send_signal(signal.SIGINT)
        assert "without downloads" in bundler.stderr.read()
    assert bundler.returncode == 0 and info("c")["named_frames"] == 1

    server.answer = Path("prog.debug").read_bytes()
    assert names(rebundle()) == ["hot", "known"]


def test_a_system_debug_file_has_a_plain_path():
    capture = record("sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done", options=["--no-decode"])
    capsym("bundle", capture)
    if (path := module_info(capture, "libc.so.6")["debug_file"]) is None:
        pytest.skip("needs the C library's debug file")
    assert path.startswith("/usr/lib/debug/")
