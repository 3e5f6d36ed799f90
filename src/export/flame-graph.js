/* SPDX-License-Identifier: LGPL-2.1-or-later */

// Zoom and search for a flame graph. Names are only ever read from and written to text nodes.
"use strict";
const root = document.documentElement;
const graph = document.getElementById("frames");
const status = document.getElementById("status");
const reset = document.getElementById("reset");
const search = document.getElementById("search");
const found = document.getElementById("found");
const characterWidth = Number(graph.dataset.characterWidth);
const frames = Array.from(graph.children, element => ({
  element,
  label: element.querySelector("text"),
  lines: element.querySelector("title").textContent.split("\n"),
  start: Number(element.dataset.start),
  weight: Number(element.dataset.weight),
  y: Number(element.getAttribute("y")),
}));
const byElement = new Map(frames.map(frame => [frame.element, frame]));
let zoomed = frames[0];

function fit(name, pixels) {
  const room = Math.floor(pixels / characterWidth) - 1;
  if (room < 3) return "";
  const characters = Array.from(name);
  return characters.length <= room ? name : characters.slice(0, room - 1).join("") + "…";
}

function zoom(target) {
  const pixels = graph.width.baseVal.value;
  zoomed = target;
  reset.style.visibility = target === frames[0] ? "hidden" : "visible";
  for (const frame of frames) {
    const start = Math.max(frame.start - target.start, 0) / target.weight;
    const end = Math.min(frame.start + frame.weight - target.start, target.weight) / target.weight;
    frame.element.style.display = end > start ? "" : "none";
    if (!(end > start)) continue;
    frame.element.classList.toggle("outer", frame.y < target.y);
    frame.element.setAttribute("x", 100 * start + "%");
    frame.element.setAttribute("width", 100 * (end - start) + "%");
    frame.label.textContent = fit(frame.lines[0], (end - start) * pixels);
  }
}

// A name such as "operator[" is no regular expression, and is still found as it is.
function compile(text) {
  try {
    return new RegExp(text, "i");
  } catch {
    return null;
  }
}

// Frames are in depth-first order, so a match inside a counted one starts before that one's end.
function highlight() {
  const wanted = search.value, pattern = compile(wanted);
  let weight = 0, countedUntil = 0;
  for (const frame of frames) {
    const matches = wanted !== "" && frame !== frames[0] && !frame.element.classList.contains("merged")
      && (frame.lines[0].toLowerCase().includes(wanted.toLowerCase()) || pattern?.test(frame.lines[0]) === true);
    frame.element.classList.toggle("match", matches);
    if (matches && frame.start >= countedUntil) {
      weight += frame.weight;
      countedUntil = frame.start + frame.weight;
    }
  }
  found.textContent = wanted === "" ? "" : (100 * weight / (frames[0].weight || 1)).toFixed(1) + "%";
}

function keepBarsInView() {
  const bottom = document.getElementById("bottom");
  const end = Math.min(window.scrollY + window.innerHeight, root.height.baseVal.value);
  document.getElementById("top").setAttribute("y", window.scrollY);
  bottom.setAttribute("y", end - bottom.height.baseVal.value);
}

const frameOf = event => byElement.get(event.target.closest("svg"));
graph.addEventListener("click", event => frameOf(event) && zoom(frameOf(event)));
graph.addEventListener("mouseover", event => status.textContent = frameOf(event)?.lines.join("  ·  ") ?? "");
graph.addEventListener("mouseout", () => status.textContent = "");
reset.addEventListener("click", () => zoom(frames[0]));
search.addEventListener("input", highlight);
window.addEventListener("resize", () => zoom(zoomed));
window.addEventListener("resize", keepBarsInView);
window.addEventListener("scroll", keepBarsInView);
window.addEventListener("keydown", event => {
  if (event.key === "Escape") {
    search.value = "";
    highlight();
    zoom(frames[0]);
  } else if ((event.key === "f" && (event.ctrlKey || event.metaKey)) || (event.key === "/" && event.target !== search)) {
    event.preventDefault();
    search.focus();
  }
});

root.removeAttribute("viewBox");
root.setAttribute("width", "100%");
document.getElementById("controls").removeAttribute("display");
zoom(zoomed);
keepBarsInView();
