// A share over time. Everything is placed in percent, so a chart fits any width, and paper, without being measured.
import { sessionTicks, shareTicks, timeTicks } from "./axes.js";
import { el, note } from "./elements.js";
import { feed, isLive } from "./feed.js";
import { count, moment, percent, period } from "./format.js";

/*
A plot has:
  dated      whether places are times, or else numbers of sessions
  from, to   its ends
  points     {at, share, label}; a share of null is a gap
  expected   optional: a share
  level      optional: {from, to, share, label}
  episode    optional: {from, to}
*/

const across = ({ from, to }, place) => (to > from ? (100 * (place - from)) / (to - from) : 50);

function highest({ points, expected, level }) {
  return Math.max(...points.map((point) => point.share ?? 0), expected ?? 0, level?.share ?? 0);
}

/** The runs of points between gaps. */
function runsOf(points) {
  const runs = [[]];
  for (const point of points) point.share === null ? runs.push([]) : runs.at(-1).push(point);
  return runs.filter((run) => run.length);
}

function drawing(plot, top) {
  const x = (place) => across(plot, place).toFixed(2), y = (share) => (100 - (100 * share) / top).toFixed(2);
  const line = (run) => run.map((point, at) => `${at ? "L" : "M"}${x(point.at)} ${y(point.share)}`).join("");
  const runs = runsOf(plot.points), { episode, expected, level } = plot;
  return el("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    episode && el("path.episode", { d: `M${x(episode.from)} 0H${x(episode.to)}V100H${x(episode.from)}Z` }),
    expected === undefined && el("path.area", { d: runs.map((run) => `${line(run)}V100H${x(run[0].at)}Z`).join("") }),
    expected !== undefined && el("path.expected", { d: `M0 ${y(expected)}H100` }),
    level && el("path.level", { d: `M${x(level.from)} ${y(level.share)}H${x(level.to)}` }),
    el("path.line", { d: runs.map(line).join("") }));
}

/** A column for each point, which shows its figures under the pointer. */
function readings(plot, top) {
  const places = plot.points.map((point) => across(plot, point.at));
  const edges = [0, ...places.slice(1).map((place, at) => (place + places[at]) / 2), 100];
  return plot.points.map(({ share, label }, at) => share !== null && el("div.reading",
    el("span.column", { style: { left: `${edges[at]}%`, width: `${edges[at + 1] - edges[at]}%` } }),
    el("span.dot", { style: { left: `${places[at]}%`, bottom: `${(100 * share) / top}%` } }),
    el("span.tip", { style: { "--at": `${places[at]}%` } }, el("b", percent(share)), ` ${label}`)));
}

export function sparkline(plot) {
  return el("span.spark", drawing({ ...plot, level: undefined }, 1.1 * highest(plot) || 1));
}

/** `legend` has pairs of a mark's class and its meaning. */
export function chart(title, plot, legend = []) {
  const shares = shareTicks(highest(plot)), [top] = shares.at(-1);
  const places = (plot.dated ? timeTicks : sessionTicks)(plot.from, plot.to);
  const extent = plot.dated ? period(plot.from, plot.to) : `Sessions ${count(plot.from)} to ${count(plot.to)}, in order`;
  return el("figure.chart",
    el("figcaption", title),
    el("div.plot", { role: "img", "aria-label": [extent, ...legend.map(([, text]) => text)].join(". ") },
      shares.map(([share, label]) => el("span.rule", { style: { bottom: `${(100 * share) / top}%` } }, el("span", label))),
      places.map(([place, label]) => el("span.tick", { style: { "--at": `${across(plot, place)}%` } }, label)),
      drawing(plot, top),
      readings(plot, top)),
    el("p.legend", legend.map(([mark, text]) => el("span", el("i", { class: mark }), text)), el("span.extent", extent)));
}

/** Whether these are times, and spread widely enough to place anything by. */
const areDated = (times) => times.every(Number.isFinite) && times.at(-1) - times[0] >= 1000;

/** Of `count` in `base_count` over the stretches of the window. A point stands in the middle of its stretch. */
export function seriesPlot({ window }, series) {
  const times = [...series.map((point) => point.ts), window.newest_ts], dated = areDated(times);
  const edges = dated ? times : [...series.map((point) => point.session), window.total];
  const stretch = (at) => (dated ? period(edges[at], edges[at + 1]) : `from session ${count(edges[at])}`);
  const points = series.map((point, at) => ({
    at: (edges[at] + edges[at + 1]) / 2,
    share: point.base_count ? point.count / point.base_count : null,
    label: `${count(point.count)} of ${count(point.base_count)} · ${stretch(at)}`,
  }));
  return { dated, from: edges[0], to: edges.at(-1), points };
}

/** Of a figure that each of a key's snapshots gave. Null if fewer than two did. */
function historyPlot({ moments }, shares) {
  if (shares.filter((share) => share !== null).length < 2) return null;
  const dated = areDated(moments.map((one) => one.ts));
  const points = moments.map(({ ts, session }, at) => ({
    at: dated ? ts : session,
    share: shares[at],
    label: dated ? `at ${moment(ts, true)}` : `at session ${count(session)}`,
  }));
  return { dated, from: points[0].at, to: points.at(-1).at, points };
}

/** Of a listed pattern's own figure: over the window if it has a trend, or else from snapshot to snapshot. May be null. */
export function patternPlot(page, { trend, history, figure }) {
  if (!trend) return historyPlot(page, history);
  const [counts, bases] = trend, series = page.stretches.map((place, at) => ({ ...place, count: counts[at], base_count: bases[at] }));
  return { ...seriesPlot(page, series), expected: figure };
}

export function patternChart(page, row, figure) {
  const plot = patternPlot(page, row);
  if (row.trend) return chart(`Its ${figure} over the window`, plot, [["expected", `Overall: ${percent(row.figure)}`]]);
  if (plot) return [chart(`Its ${figure} at each snapshot`, plot), row.history.includes(null) && note("A gap is a snapshot that did not list it.")];
  if (isLive || page.moments.length > 1) return note("A chart needs two snapshots that list it.");
  if (page.stretches.length > 1) return note("In a source this large, only the first rows have charts. To chart this one, name it with --watch PATTERN.");
  return note(feed.keyCount > 1 ? "Only the largest keys have charts of their patterns. Choose this one's sessions with --where." : "The sessions are too few for a chart.");
}
