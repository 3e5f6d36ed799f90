# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each guide's commands, taken from its text and run by an ordinary user, give the answer that the guide shows."""
import contextlib
import os
import pty
import re
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from support import machine, tools

GUIDES = tools.TOP / "docs/guides"
STEP = re.compile(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", re.M)

# The device is a folder. These take the arguments that the guide gives to the real ssh and scp.
DEVICE = """ssh() { (cd "$1" && shift && sh -c "$*"); }
scp() { cp "$1" "${2/://}"; }"""


def read_steps(guide):
    """Each command of the guide, with the output that the guide shows for it."""
    blocks = re.findall(r"^```console\n(.*?)^```", (GUIDES / guide).read_text("utf-8"), re.M | re.S)
    return [(command.replace("\n> ", "\n"), shown) for block in blocks for command, shown in STEP.findall(block)]


def run_on_terminal(argv, variables):
    """What the program prints on a terminal, without the status lines that it erases."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (60, 120))
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, start_new_session=True,
                               env=os.environ | {"TERM": "xterm", "NO_COLOR": "1"} | variables)
    os.close(theirs)
    printed = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            printed += chunk
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    return re.sub(r".*\r(\033\[K)?|\033\[K", "", printed.decode().replace("\r\n", "\n"))


def run_commands(commands, prelude="", **variables):
    """Runs them in one shell, in a folder that has the examples, and returns the output of each."""
    as_user = machine.AS_NOBODY if os.geteuid() == 0 else []
    machine.need("cc", "perf_event", as_nobody=bool(as_user))
    shutil.copytree(tools.TOP / "examples", "examples")
    os.mkdir("bin")
    shutil.copy(tools.CAPSYM, "bin")
    if as_user:
        tools.run("chown", "-R", machine.NOBODY, ".")

    # A failed command ends the shell, which ends its jobs. A form feed follows each command's output.
    script = f"set -e\ntrap 'kill $(jobs -p) 2>/dev/null' EXIT\n{prelude}\n"
    script += "".join(f"{{ {command}}} && printf '\\f' || exit\n" for command in commands)
    printed = run_on_terminal([*as_user, "timeout", "120", "bash", "-c", script],
                              {"PATH": f"{Path.cwd()}/bin:/usr/bin:/bin", "HOME": str(Path.cwd())} | variables)
    outputs = printed.split("\f")[:-1]
    assert len(outputs) == len(commands), f"{commands[len(outputs)]}failed:\n{printed}"
    return outputs


def without_figures(text):
    return " ".join(re.sub(r"\d[\d.,]*", "0", text).split())


def follow(guide, answers, prelude="", **variables):
    """`answers` maps a part of a command to a pattern, which both the guide and that command's output must have."""
    steps = read_steps(guide)
    outputs = run_commands([command for command, _ in steps], prelude, **variables)
    for (_, shown), printed in zip(steps, outputs):
        for summary_or_heading in re.findall(r"^capsym: .* samples.*|^ +[A-Z][a-z]+  +[A-Z].*", shown, re.M):
            assert without_figures(summary_or_heading) in without_figures(printed)
    for part, answer in answers.items():
        (shown, printed), = ((shown, printed) for (command, shown), printed in zip(steps, outputs) if part in command)
        assert re.search(answer, shown), shown
        assert re.search(answer, printed), printed


# A share of at least a half.
MOST = r"(?:[5-9]\d|100)\.\d%"


def test_the_first_steps_of_the_readme():
    shutil.copytree(tools.TOP / "data/demo", "data/demo")
    follow(tools.TOP / "README.md", {"capsym report": r"demo +count_collatz_steps\n"})
    assert "sort_numbers" in Path("flame-graph.svg").read_text("utf-8")


def test_a_slow_program():
    follow("slow-program.md", {
        "words.syscap -n 4": rf"Function\n +{MOST} .* libc\.so\.6 ",
        "--tree": rf" main\n.* count_word\n +{MOST} .* find_entry\n",
        "annotate": rf"{MOST} +\d+ +while \(entry != NULL && strcmp",
    })
    assert "find_entry" in Path("words.svg").read_text("utf-8")


def test_a_slow_request():
    machine.need("x86-64", "process_vm_readv")
    follow("slow-request.md", {
        "--by thread": r"\d s +\d+/\d+ +worker\n",
        "--comm worker": rf"{MOST} .* look_up_price\n.*pthread_mutex_lock\n",
        "--comm refresher": rf" refresh_prices\n.*{MOST} .* download_price\n",
    })


def test_a_python_service():
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if yama.exists() and int(yama.read_text()) > 0:
        pytest.skip("needs kernel.yama.ptrace_scope=0 to attach as an ordinary user")

    # A reader waits for the recorder to say that it has written the file.
    prelude = """kill() { builtin kill "$@"; while [[ $1 = -USR2 && ! -e last.1.syscap ]]; do sleep 0.05; done; }"""
    follow("python-service.md", {
        "report now.syscap": r"encoder\.py +JSONEncoder\.iterencode\n",
        "--by time": r"% +find_duplicates\n",
        "--by line": r"Function\n.* service\.py:23 +find_duplicates\n",
    }, prelude)
    assert Path("last.2.syscap").exists()


def test_the_frames_of_a_gtk_application():
    machine.need("Xvfb", "pkg-config", "/usr/include/gtk-4.0")
    # As the guide says, the name of the mark starts with a capital in GTK 4.18.
    prelude = """if pkg-config --atleast-version=4.18 gtk4; then
      capsym() { command capsym "${@/frameclock/Frameclock}"; }
    fi"""
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as server:
        try:
            follow("gtk-frames.md", {
                "--by mark": r"(?i) 1[12]\d .* gtk/frameclock update\n",
                "--slowest": rf" on_tick\n.*{MOST} .* rank_scores\n",
            }, prelude, DISPLAY=f":{server.stdout.readline().strip()}", GDK_BACKEND="x11", GSK_RENDERER="cairo",
                GTK_A11Y="none")
        finally:
            server.terminate()


def test_a_device():
    """The ordinary build stands in for the self-contained one, which takes minutes to build."""
    machine.need("strip")
    os.mkdir("device")
    os.makedirs("_build/packages")
    shutil.copy(tools.CAPSYM, "_build/packages/capsym-0-x86_64")
    follow("device.md", {
        "libc.so.6 -n 3": rf"Function\n +{MOST} .* word-count\+0x[0-9a-f]+\n",
        "--by line": rf"Function\n +{MOST} .* word-count\.c:39 +find_entry\n",
    }, DEVICE)


def test_a_regression_in_ci():
    follow("ci.md", {"--fail-above": r" more +libc\.so\.6 (.*\n)+exit status 3\n"})
    assert re.search(r"^\| `.*libc\.so\.6.*more", Path("summary.md").read_text("utf-8"), re.M)
    assert "find_entry" in Path("diff.svg").read_text("utf-8")


def test_every_guide_is_followed():
    assert {path.name for path in GUIDES.iterdir()} == set(re.findall(r'follow\("(.+?)"', Path(__file__).read_text()))
