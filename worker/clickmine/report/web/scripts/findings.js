// What is surprising and matters. One finding is always open, with its own figure over the window.
import { chart, seriesPlot, sparkline } from "./chart.js";
import { chips, el, empty, facts, named, note, prose } from "./elements.js";
import { feed } from "./feed.js";
import { flowLinks } from "./flow.js";
import { contrasted, count, duration, moment, signed } from "./format.js";
import { choosing, route } from "./route.js";

const KINDS = {
  episode: ["Episode", "A time at which it was unlike the rest of the window."],
  driver: ["Driver", "An association with the goal, which need not be a cause."],
  path: ["Path", "What comes next, against what chance would give."],
  bundle: ["Bundle", "Visited together, against sessions of like length."],
  exit: ["Exit", "Where sessions end, against other clicks at that depth."],
};
const MOST_CHIPS = 3;

export const findingId = (finding) => `findings:${finding.id}`;

const sharesOf = (finding) => [finding.count, finding.expected].map((one) => Math.min(one / (finding.base_count || 1), 1));

const namesIn = ({ items, goal, segment }) => [...items, goal, ...Object.entries(segment).flat()];

function plotOf(finding, page) {
  const whole = seriesPlot(page, finding.series), [share, expected] = sharesOf(finding);
  const ends = whole.dated ? [finding.since_ts, finding.until_ts] : [finding.since_session, finding.until_session];
  const [from, to] = ends.map((end, at) => Math.max(whole.from, Math.min(end ?? [whole.from, whole.to][at], whole.to)));
  return { ...whole, expected, level: { from, to, share }, episode: finding.kind === "episode" && { from, to } };
}

function whom({ segment }) {
  return Object.entries(segment).map(([name, value]) => el("span.segment", named(name), ": ", named(value)));
}

/** Whether it goes on can be known only of the newest session. */
const goingOn = () => (feed.status?.state === "live" ? "Going on" : "Going on at the end");

function episodeFacts(finding) {
  const { since_ts: since, until_ts: until } = finding, timed = since !== undefined && until !== undefined;
  const when = (time, session) => (timed ? moment(time, until - since < 600_000) : `Session ${count(session)}`);
  return facts(
    ["Began", when(since, finding.since_session)],
    ["Ended", finding.ongoing ? "Not yet" : when(until, finding.until_session)],
    [finding.ongoing ? "So far" : "Lasted", timed ? duration((until - since) / 1000) : `${count(finding.until_session - finding.since_session + 1)} sessions`],
    ["For", whom(finding).length ? whom(finding) : "All sessions"]);
}

function size(finding) {
  const [share, expected] = contrasted(...sharesOf(finding));
  return el("div.size", el("b", share), el("span", `vs ${expected} expected`));
}

function goalsAtStake({ goal, goals }) {
  const title = "An estimate: the goals more or fewer than expected";
  return goals !== 0 && el("p.goals", { title }, el("b", signed(goals)), " ", named(goal ?? "goals"));
}

function findingDetail(finding, page, plot) {
  const [share, expected] = contrasted(...sharesOf(finding));
  const own = plot.episode ? ["episode", `Episode: ${share}`] : ["level", `Overall: ${share}`];
  return el("div.detail",
    chart(prose(finding.figure, namesIn(finding)).concat(whom(finding).map((one) => [", for ", one])), plot, [own, ["expected", `Expected: ${expected}`]]),
    el("div.footer", note(KINDS[finding.kind]?.[1]), flowLinks(page, finding.items)));
}

function findingRow(finding, page, isOpen) {
  const plot = plotOf(finding, page), tone = finding.goals ? (finding.goals < 0 ? "loss" : "gain") : "";
  const state = finding.kind === "episode" && (finding.ongoing ? el("span.tag.ongoing", goingOn()) : el("span.tag", "Ended"));
  const shown = finding.items.length > MOST_CHIPS ? MOST_CHIPS - 1 : MOST_CHIPS;
  return el("li.finding.row", { ...choosing(findingId(finding)), class: `${tone} ${isOpen ? "open" : ""}` },
    el("div.story",
      el("button.opener", { "aria-expanded": isOpen },
        el("span.kind", { class: finding.kind }, KINDS[finding.kind]?.[0] ?? finding.kind), " ",
        chips({ ...finding, unordered: finding.kind === "bundle" || (finding.kind === "driver" && !whom(finding).length), shown }), " ",
        whom(finding), " ", state),
      el("p.sentence", prose(finding.text, namesIn(finding)))),
    el("div.figures", sparkline(plot), size(finding), goalsAtStake(finding)),
    finding.kind === "episode" && episodeFacts(finding),
    isOpen && findingDetail(finding, page, plot));
}

export function findings(page, allOpen = false) {
  const { rows, notes } = page.findings, chosen = rows.find((row) => findingId(row) === route.row);
  const isGone = !chosen && route.row?.startsWith("findings:") && !allOpen;
  return el("section.card.findings", { "aria-label": "Findings" },
    el("h2", "Findings", rows.length > 0 && el("span.count", count(rows.length))),
    isGone && note("The finding that was chosen is not in this snapshot."),
    el("ul", rows.map((row) => findingRow(row, page, allOpen || row === (chosen ?? rows[0])))),
    notes.map((text, at) => (rows.length || at ? note(text) : empty(text))));
}
