# SPDX-License-Identifier: LGPL-2.1-or-later
"""What naming its code costs a language's runtime. Usage: runtimes.py CAPSYM, with the runtimes on the PATH."""
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROUNDS = 7

STEADY_JS = """const rows = Array.from({length: 2000}, (_, i) => ({id: i, name: 'row ' + i * 7919 % 2000}))
for (let i = 0; i < 500; i++)
  JSON.parse(JSON.stringify(rows)).filter(row => /[1-8]$/.test(row.name)).sort((a, b) => a.name < b.name ? -1 : 1)
"""
STEADY_JAVA = """import java.util.*;
public class Steady { public static void main(String[] args) {
  for (int round = 0; round < 2000; round++) {
    Map<String, Integer> counts = new TreeMap<>();
    for (int i = 0; i < 4000; i++) counts.merge("row " + i * 7919 % 2000, 1, Integer::sum);
  } } }
"""
STEADY_CS = """class Steady { static void Main() {
  for (int round = 0; round < 2000; round++) {
    var rows = new System.Collections.Generic.List<string>();
    for (int i = 0; i < 4000; i++) rows.Add("row " + i * 7919 % 2000);
    rows.Sort(System.StringComparer.Ordinal);
  } } }
"""


def list_programs() -> Iterator[tuple[str, list[str]]]:
    """For each runtime, a program that is mostly starting and compiling, and one that runs compiled code."""
    if shutil.which("node"):
        Path("steady.js").write_text(STEADY_JS)
        yield "node -e 0", ["node", "-e", "0"]
        yield "node, steady", ["node", "steady.js"]
    if shutil.which("javac"):
        Path("Steady.java").write_text(STEADY_JAVA)
        yield "javac", ["javac", "Steady.java"]
        yield "java, steady", ["java", "Steady"]
    if dotnet := shutil.which("dotnet"):
        home = Path(dotnet).resolve().parent
        framework = max(home.glob("shared/Microsoft.NETCore.App/*"))
        os.environ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
        Path("Steady.cs").write_text(STEADY_CS)
        Path("Steady.runtimeconfig.json").write_text(json.dumps(
            {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": framework.name}}}))
        yield "csc", [dotnet, str(max(home.glob("sdk/*/Roslyn/bincore/csc.dll"))), "-o+", "Steady.cs",
                      f"-r:{framework}/System.Private.CoreLib.dll"]
        yield "dotnet, steady", [dotnet, "Steady.exe"]


def measure_seconds(prefix: list[str], command: list[str]) -> float:
    """The program's own processor time, without the recorder's."""
    subprocess.run([*prefix, "bash", "-c", '"$@"; times >times', "-", *command], check=True, capture_output=True)
    return sum(60 * float(minutes) + float(seconds[:-1])
               for minutes, seconds in (word.split("m") for word in Path("times").read_text("utf-8").split()[2:]))


def describe(capsym: str, capture: str) -> str:
    info = json.loads(subprocess.check_output([capsym, "info", "--json", capture]))
    generated = [module for module in info["modules"] if module["kind"] == "jit" or "doublemapper" in module["path"]
                 or module["path"].endswith(".dll")]
    named = sum(module["named_frames"] for module in generated) / max(sum(module["frames"] for module in generated), 1)
    return (f"{named:.1%} | {info['named_frames'] / info['frames']:.1%} | "
            f"{1 - info['stacks']['cut'] / info['samples']:.1%}")


def main() -> None:
    capsym = os.path.abspath(sys.argv[1])
    ways: list[list[str]] = [[], [capsym, "record", "-f", "--no-runtimes", "plain.syscap", "--"],
                             [capsym, "record", "-f", "c", "--"]]
    print("| Program | Alone | With `--no-runtimes` | By default | Generated frames named | All frames named | Uncut |")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, command in list_programs():
            rounds = [[measure_seconds(way, command) for way in ways] for _ in range(ROUNDS)]
            alone, plain, named = (min(row[i] for row in rounds) for i in range(len(ways)))
            print(f"| {name} | {alone:.2f} s | {plain / alone - 1:+.0%} | {named / alone - 1:+.0%} | "
                  f"{describe(capsym, 'c')} |", flush=True)


if __name__ == "__main__":
    main()
