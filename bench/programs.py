# SPDX-License-Identifier: LGPL-2.1-or-later
"""Work of a second or two for programs as a distribution builds them. Each function fills a folder with its inputs,
and returns the command to run there."""
import contextlib
import os
import shutil
import subprocess
from pathlib import Path
from typing import Callable

from measure import Command
from recording import CXX_PROGRAM, PYTHON_SCRIPT

PYTHON = ["/usr/bin/python3", "-c", "\n".join([PYTHON_SCRIPT] * 3)]

QUERY = """CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 700000)
  SELECT i, printf('%x', i * 2654435761 % 1000003) AS word FROM n;
CREATE INDEX words ON t(word);
SELECT count(*) FROM t a JOIN t b ON a.word = b.word;"""

RUST_FUNCTION = """pub fn count{n}(words: &[String]) -> Vec<([u8; {n}], usize)> {{
    let mut seen = std::collections::BTreeMap::new();
    for word in words {{ *seen.entry([word.len() as u8; {n}]).or_insert(0) += 1; }}
    seen.into_iter().collect()
}}
"""

PAGE = """<body><script>
for (let i = 0; i < 400; i++) {
  document.body.insertAdjacentHTML("beforeend", `<p>${JSON.stringify([...Array(50).keys()].sort(), null, 1)}</p>`);
  document.body.offsetHeight;
}
</script>"""


def xz(folder: Path, _: contextlib.ExitStack) -> Command:
    (folder / "input").write_bytes(Path(PYTHON[0]).read_bytes()[:5 * 10**6])
    return ["xz", "-kf", "--no-warn", "input"]


def clang(folder: Path, _: contextlib.ExitStack) -> Command:
    (folder / "program.cc").write_text(CXX_PROGRAM)
    return ["clang++", "-c", "program.cc"]


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def rustc(folder: Path, _: contextlib.ExitStack) -> Command:
    sysroot = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())

    # rustup installs in a home folder, which another user cannot enter.
    if os.geteuid() == 0 and any(not parent.stat().st_mode & 1 for parent in sysroot.parents):
        for part in ("bin", "lib"):
            shutil.copytree(sysroot / part, folder / "rust" / part, symlinks=True, copy_function=link_or_copy)
        sysroot = folder / "rust"
    (folder / "words.rs").write_text("".join(RUST_FUNCTION.format(n=n) for n in range(1, 13)))
    return [sysroot / "bin/rustc", "-O", "--crate-type=lib", "words.rs"]


def widget_factory(_: Path, cleanup: contextlib.ExitStack) -> Command:
    """The X server runs apart, so that it is neither recorded nor counted."""
    server = cleanup.enter_context(subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"],
                                                    stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
    cleanup.callback(server.terminate)
    assert server.stdout is not None
    return ["env", f"DISPLAY=:{server.stdout.readline().strip()}", "GTK_DEBUG_AUTO_QUIT=1", "GTK_A11Y=none",
            "GSK_RENDERER=cairo", "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:",
            "gtk4-widget-factory"]


def chromium(folder: Path, _: contextlib.ExitStack) -> Command:
    """No name resolves, so that it stays off the network. Its sandbox may be setuid, which ends sampling."""
    (folder / "page.html").write_text(PAGE)
    return ["env", "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:", "chromium", "--headless",
            "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom", (folder / "page.html").as_uri()]


# Each has the programs that it needs.
ALL: dict[str, tuple[list[str], Callable[[Path, contextlib.ExitStack], Command]]] = {
    "python3": ([], lambda *_: PYTHON),
    "xz": (["xz"], xz),
    "sqlite3": (["sqlite3"], lambda *_: ["sqlite3", ":memory:", QUERY]),
    "clang++": (["clang++"], clang),
    "rustc": (["rustc"], rustc),
    "gtk4-widget-factory": (["gtk4-widget-factory", "Xvfb"], widget_factory),
    "chromium": (["chromium"], chromium),
}
