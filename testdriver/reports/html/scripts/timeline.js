// Fault bursts, the messages that they hit, and scenario steps, on one time axis.
import { kindOfStep } from "../viewer/detail.js";
import { durationText, folded, make, numberText, table } from "../viewer/dom.js";
import { isolated, spelled } from "../viewer/text.js";
import { run } from "./data.js";
import { addressOfTest } from "./links.js";

const MOST_LANES = 30;
const MOST_MARKS = 5000;

function timedSteps(row) {
  return (row.steps ?? []).filter((step) => step.start && step.end);
}

function marksOf(rows, from, to) {
  const steps = rows.flatMap((row) =>
    timedSteps(row).map((step) => ({
      ...step,
      lane: step.client ? `steps of ${step.client}` : "built-in steps",
      shape: "step",
      kind: kindOfStep(step.status),
      title: `${row.label}: ${step.text} (${step.status})`,
      href: addressOfTest(row),
    })),
  );
  const bursts = run.bursts.map((burst) => ({ ...burst, lane: `link ${burst.link}`, shape: "burst", title: burst.message ?? "Fault burst" }));
  const hits = run.hits.map((hit) => ({ start: hit.at, end: hit.at, lane: `link ${hit.link}`, shape: "hit", title: hit.text }));
  return [...steps, ...bursts, ...hits].filter((mark) => mark.end >= from && mark.start <= to);
}

function axis(span, ticks) {
  const power = 10 ** Math.floor(Math.log10(span / ticks));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => span / size <= ticks);
  const times = Array.from({ length: Math.ceil((span * 0.98) / step) }, (_, at) => at * step);
  return times.map((time) => make("span", { style: `left:${(100 * time) / span}%` }, time ? durationText(time) : "0"));
}

function legend(marks) {
  const entries = [
    ["step", "pass", "step passed"],
    ["step", "fail", "step failed"],
    ["burst", undefined, "fault burst"],
    ["hit", undefined, "hit or order"],
  ].filter(([shape, kind]) => marks.some((mark) => mark.shape === shape && mark.kind === kind));
  return entries.map(([shape, kind, text]) => make("span", {}, make("i", { class: shape, "data-kind": kind }), text));
}

// The wait for the clients, before any step or hit, would only squeeze what matters.
export function timelineOfRun() {
  const starts = run.rows.flatMap((row) => timedSteps(row).slice(0, 1)).map((step) => step.start);
  const first = starts.reduce((a, b) => Math.min(a, b), run.hits[0]?.at ?? Infinity);
  return timeline(run.rows, starts.length ? first : -Infinity, run.finished ?? Infinity);
}

export function timelineOfTest(row) {
  const steps = timedSteps(row);
  if (!steps.length || !(run.bursts.length || run.hits.length)) return null;
  return timeline([row], Math.min(...steps.map((step) => step.start)), Math.max(...steps.map((step) => step.end)));
}

// What the marks say to a mouse, for a keyboard, a finger and a screen reader.
function eventTable(marks, start) {
  const cells = (mark) => [
    durationText(Math.max(mark.start - start, 0)),
    mark.end > mark.start && durationText(mark.end - mark.start),
    isolated(mark.lane),
    isolated(mark.title),
  ];
  return table(["At", "For", "Where", "What"], marks.map(cells));
}

// Returns null if there is nothing to draw.
function timeline(rows, from, to) {
  const all = marksOf(rows, from, to);
  if (!all.length) return null;
  const laneNames = [...new Set(all.map((mark) => mark.lane))].slice(0, MOST_LANES);
  const marks = all.filter((mark) => laneNames.includes(mark.lane)).sort((a, b) => a.start - b.start).slice(0, MOST_MARKS);
  const start = Math.max(from, marks[0].start);
  const span = Math.max(Math.min(to, Math.max(...marks.map((mark) => mark.end))) - start, 0.001);
  const percent = (time) => Math.min(Math.max((100 * (time - start)) / span, 0), 100);
  const draw = (mark) => {
    const title = mark.end > mark.start ? `${mark.title}, ${durationText(mark.end - mark.start)}` : mark.title;
    const style = `left:${percent(mark.start)}%;width:${percent(mark.end) - percent(mark.start)}%`;
    const link = mark.href && rows.length > 1 ? { href: mark.href, tabindex: mark.kind === "fail" ? 0 : -1 } : {};
    return make(link.href ? "a" : "i", { class: mark.shape, "data-kind": mark.kind, title: spelled(title), style, ...link }, mark.text && isolated(String(mark.text)));
  };
  const scale = make("div", { class: "axis" }, axis(span, 8));
  const lanes = laneNames.map((name) => make("div", { class: "lane" }, marks.filter((mark) => mark.lane === name).map(draw)));
  const canvas = make("div", { class: "canvas" }, lanes, scale);
  const zoom = (event) => {
    const factor = 2 ** event.target.value;
    canvas.style.width = `${100 * factor}%`;
    scale.replaceChildren(...axis(span, 8 * factor));
  };
  const slider = make("input", { type: "range", min: 0, max: 7, value: 0, oninput: zoom });
  const events = all.length + (rows.length === 1 ? 0 : run.faultsLeftOut);
  const cut = marks.length < events && make("span", {}, `the first ${numberText(marks.length)} of ${numberText(events)} events`);
  return make(
    "figure",
    { class: "timeline" },
    make("div", { class: "names" }, laneNames.map((name) => make("div", { title: spelled(name) }, isolated(name)))),
    make("div", { class: "window", tabindex: 0, role: "group", "aria-label": "Timeline" }, canvas),
    folded("The events as a list", () => eventTable(marks, start)),
    make("figcaption", {}, legend(marks), cut, make("label", {}, "Zoom", slider)),
  );
}
