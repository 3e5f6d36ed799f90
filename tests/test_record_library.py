# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recording API from Python: misuse gives errors, and the sources work in a pipeline of one's own."""
import os
import platform
import re
import sys
import textwrap

import pytest

from support import machine
from support.tools import BUILD, build, count_ending, folded, run

TYPELIB = BUILD / "src/Capsym-1.typelib"
PRELUDE = """import os, signal, subprocess, gi
gi.require_version("Capsym", "1")
from gi.repository import Capsym, GLib, GObject

def new_recorder(*command):
    recorder = Capsym.Recorder.new("c", Capsym.OutputFlags.REPLACE)
    recorder.set_command(Capsym.Spawn.new(command))
    return recorder
"""


def python(script, *prefix, **options):
    if not TYPELIB.exists():
        pytest.skip("needs a build with introspection")
    return run(*prefix, sys.executable, "-", input=PRELUDE + textwrap.dedent(script), **options,
               env=os.environ | {"GI_TYPELIB_PATH": str(TYPELIB.parent), "LD_LIBRARY_PATH": str(TYPELIB.parent)})


@pytest.mark.parametrize("script, message", [
    ("Capsym.Recorder().run(None)", "has no file"),
    ("r = new_recorder('true'); r.run(None); r.run(None)", "only once"),
    ("r = new_recorder('true'); r.set_command(Capsym.Spawn()); r.run(None)", "has no program"),
    ("new_recorder('true').run(None); Capsym.SymbolsSource().supplement(Capsym.Capture.open('c', None), None)",
     "has no writer"),
    ("""class Mute(GObject.Object, Capsym.Source):
        def do_supplement(self, capture, cancellable):
            return False
r = new_recorder('true'); r.add_source(Mute()); r.run(None)""", "gave no reason"),
])
def test_misuse_raises_an_error(script, message):
    assert re.search(f"GLib.GError: .*{message}", python(script, status=1).stderr)


@pytest.mark.parametrize("kind", ["Sampler", "Process", "Counter", "Symbols"])
def test_a_source_survives_its_steps_in_any_order(kind):
    said = python(f"""
        import itertools
        for steps in itertools.product(["prepare", "start", "stop", "set_writer"], repeat=4):
            source = Capsym.{kind}Source()
            source.connect("failed", lambda _, error: print(error.message))
            source.add_pid(os.getpid())
            for step in steps:
                with open("c", "w+b") as file:
                    getattr(source, step)(*[Capsym.Writer.new_for_fd(file.fileno(), "c")] * (step == "set_writer"))
            del source
            GLib.MainContext.default().iteration(False)
        """).stdout
    assert "has no writer" in said


def test_the_status_comes_through_when_the_host_ignores_sigchld():
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (6, 15):
        pytest.skip("needs Linux 6.15")
    assert python("""
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        recorder = new_recorder("sh", "-c", "exit 7")
        recorder.run(None)
        print(*recorder.get_command_status())""").stdout == f"True {7 << 8}\n"


def test_a_status_that_the_kernel_does_not_keep_is_not_claimed():
    machine.need("strace")
    assert python("""
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        recorder = new_recorder("sh", "-c", "exit 7")
        recorder.run(None)
        print(*recorder.get_command_status())""", "strace", "-o", os.devnull,
                  "--inject=pidfd_open:error=ENOSYS").stdout == "False -1\n"


# In both tests the program is gone before the symbols source runs, so its names need the file that the session held.
def test_the_sources_work_together_in_a_pipeline_that_is_no_recorder():
    machine.need("perf_event")
    build("prog", 'HOT(hot) int main(void) { puts("up"); fflush(stdout); getchar(); hot(); }')
    python("""
        program = subprocess.Popen(["./prog"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        program.stdout.readline()
        writer = Capsym.Writer.new_for_fd(os.open("c", os.O_RDWR | os.O_CREAT), "c")
        sources = [Capsym.ProcessSource(), Capsym.SamplerSource(), Capsym.SymbolsSource()]
        for step, *arguments in [("set_writer", writer), ("add_pid", program.pid), ("prepare",), ("start",)]:
            for source in sources:
                getattr(source, step)(*arguments)
        os.remove("prog")
        program.communicate(b"\\n")
        while len(sources) > 1:
            sources.pop(0).stop()
        writer.flush()
        sources[0].supplement(Capsym.Capture.open("c", None), None)
        writer.flush()""")
    assert count_ending(folded("c"), "main;hot") > 50


def test_a_source_inside_a_source_of_ones_own_shares_the_recorders_session():
    machine.need("perf_event")
    build("prog", 'HOT(hot) int main(void) { hot(); unlink("prog"); }')
    python("""
        class Wrapper(GObject.Object, Capsym.Source):
            inner = Capsym.SymbolsSource()

            def do_set_writer(self, writer):
                self.inner.set_writer(writer)

            def do_supplement(self, capture, cancellable):
                return self.inner.supplement(capture, cancellable)

        recorder = new_recorder("./prog")
        recorder.add_source(Capsym.SamplerSource())
        recorder.add_source(Wrapper())
        recorder.run(None)""")
    assert count_ending(folded("c"), "main;hot") > 50
