// The steps to a goal: for all sessions, or side by side for the values of a segment.
import { chart, seriesPlot } from "./chart.js";
import { el, empty, facts, named, note, prose, switcher, width } from "./elements.js";
import { findingId } from "./findings.js";
import { flowLinks } from "./flow.js";
import { count, counted, duration, percent } from "./format.js";
import { choosing, go, route } from "./route.js";

const share = (part, whole) => (whole ? part / whole : 0);

export const segmentNames = (funnel) => [...new Set(funnel.by_segment.flatMap((split) => Object.keys(split.segment)))];

const onwardIn = (part) => [part.counts[0], ...(part.from_previous ?? [])];

/** Each has a `label`, its `sessions`, and for each step its `counts` and those that came `onward` to it. */
function cohortsOf(funnel, page, segment) {
  if (segment === null) {
    const onward = funnel.steps.map((step) => step.from_previous ?? step.count);
    return [{ sessions: page.window.sessions, counts: funnel.steps.map((step) => step.count), onward }];
  }
  return funnel.by_segment.filter((split) => Object.hasOwn(split.segment, segment)).map((split) =>
    ({ ...split, label: split.segment[segment], onward: onwardIn(split) }));
}

const before = (cohort, place) => (place ? cohort.counts[place - 1] : cohort.sessions);

/** The hatched part is the step before. `longest` is the share of a cohort's sessions that fills the bar. */
function funnelBar(cohort, place, longest) {
  const length = (sessions) => ({ style: { width: width(share(share(sessions, cohort.sessions), longest)) } });
  return el("span.bar", { "aria-hidden": true }, place > 0 && el("span.lost", length(cohort.counts[place - 1])),
    cohort.counts[place] > 0 && el("span.kept", length(cohort.counts[place])));
}

function splitBars(cohorts, place, longest) {
  return el("div.splits", cohorts.map((cohort, at) => {
    const onward = cohort.onward[place], among = before(cohort, place);
    return el("div.split", { style: { "--accent": `var(--series-${at})` } },
      named(cohort.label), funnelBar(cohort, place, longest), el("span.quiet", count(cohort.counts[place])),
      el("b", { title: `${count(onward ?? 0)} of ${count(among)}` }, among && onward !== undefined ? percent(onward / among) : "–"));
  }));
}

function episodeLinks(funnel, place, page) {
  const ends = JSON.stringify(funnel.items.slice(Math.max(place - 1, 0), place + 1));
  const episodes = page.findings.rows.filter((row) => row.kind === "episode" && !row.absent.length && JSON.stringify(row.items) === ends);
  return episodes.slice(0, 2).map((row) => el("button.tag",
    { key: row.id, class: `${row.ongoing ? "ongoing" : "past"} ${row.goals < 0 ? "loss" : ""}`, onClick: () => go({ row: findingId(row) }) },
    `${row.count < row.expected ? "Fell" : "Rose"}${row.ongoing ? "" : " for a time"}`,
    Object.values(row.segment).map((value) => [" for ", named(value)])));
}

function passage(funnel, place, page) {
  const step = funnel.steps[place], among = place ? funnel.steps[place - 1].count : page.window.sessions;
  const onward = step.from_previous ?? step.count;
  return el("li.passage", { key: `to ${step.item}` },
    among > 0 && el("span", el("b", percent(onward / among)), place ? " go on" : " of all sessions begin"),
    place > 0 && el("span", `${count(among - onward)} drop off`),
    step.median_seconds !== undefined && el("span", `median ${duration(step.median_seconds)}`),
    episodeLinks(funnel, place, page));
}

function stepDetail(funnel, place, page) {
  const step = funnel.steps[place], previous = funnel.items[place - 1];
  const title = place ? `Share of sessions with ${previous} that reached ${step.item}` : `Share of sessions that had ${step.item}`;
  const series = (funnel.series ?? []).map((point) => ({ ...point, count: onwardIn(point)[place], base_count: before(point, place) }));
  return el("div.detail",
    facts(
      ["With the step before", place > 0 && count(step.from_previous)],
      ["Without it", place > 0 && count(step.count - step.from_previous)],
      ["Every step in order", place > 0 && count(step.in_order)],
      ["In the same sessions", step.also?.map((item, at) => [at > 0 && ", ", named(item)])]),
    series.length > 1 && chart(prose(title, [previous, step.item]), seriesPlot(page, series)),
    el("div.footer", flowLinks(page, [step.item])));
}

function funnelSteps(funnel, page, segment) {
  const cohorts = cohortsOf(funnel, page, segment);
  const longest = Math.max(...cohorts.flatMap((cohort) => cohort.counts.map((one) => share(one, cohort.sessions))));
  return el("ol.stages", funnel.steps.flatMap((step, place) => {
    const id = `funnels:${step.item}`, isOpen = route.row === id;
    return [
      passage(funnel, place, page),
      el("li.stage.row", { ...choosing(id), class: isOpen ? "open" : "" },
        el("button.opener", { "aria-expanded": isOpen },
          el("span.number", String(place + 1)), named(step.item), el("b", count(step.count)),
          el("span.quiet", { title: "Of all sessions" }, percent(share(step.count, page.window.sessions)))),
        segment === null ? funnelBar(cohorts[0], place, longest) : splitBars(cohorts, place, longest),
        isOpen && stepDetail(funnel, place, page)),
    ];
  }));
}

function splitSummary(cohorts, page) {
  const others = page.window.sessions - cohorts.reduce((sum, cohort) => sum + cohort.sessions, 0);
  return [
    el("div.cohorts", cohorts.map((cohort, at) => el("p", { style: { "--accent": `var(--series-${at})` } },
      named(cohort.label), el("b", percent(share(cohort.counts.at(-1), cohort.sessions))), el("span.quiet", `of ${count(cohort.sessions)}`)))),
    note("Each bar is a share of its own segment, and its percentage is of the step before." +
      (others ? ` Rarer values and none make up ${counted(others, "session")}.` : "")),
  ];
}

export function funnelCard(funnel, page, segment, controls = null) {
  return el("section.card.funnel", { "aria-label": "Funnel" },
    el("h2", el("span", "Funnel to ", named(funnel.goal), segment !== null && [", by ", named(segment)])),
    el("p.headline", el("b", percent(funnel.support)), el("span", `${count(funnel.count)} of ${counted(page.window.sessions, "session")} reach it`)),
    controls,
    segment !== null && splitSummary(cohortsOf(funnel, page, segment), page),
    funnelSteps(funnel, page, segment),
    !funnel.count && note("No session has this goal. Check its spelling against the Items tab, and set --goals ITEM."),
    funnel.count > 0 && funnel.steps.length === 1 && note("No step stands out before this goal. If you know the steps, give each with --funnel ITEM."),
    controls && !funnel.by_segment.length && note("To split the funnel, set --segments FIELD to a field with a few common values, such as device."));
}

export function chosenFunnel(page) {
  const { rows, why_empty: whyEmpty } = page.funnels;
  if (!rows.length) return el("section.card.funnel", { "aria-label": "Funnel" }, el("h2", "Funnel"), empty(whyEmpty));
  const funnel = rows.find((row) => row.goal === route.goal) ?? rows[0], names = segmentNames(funnel);
  const segment = names.includes(route.split) ? route.split : null;
  return funnelCard(funnel, page, segment, el("div.controls",
    rows.length > 1 && switcher("Goal", rows.map((row) => [row.goal, named(row.goal)]), funnel.goal, (goal) => go({ goal })),
    names.length > 0 && switcher("Split by", [[null, "Nothing"], ...names.map((name) => [name, named(name)])], segment, (split) => go({ split }))));
}
