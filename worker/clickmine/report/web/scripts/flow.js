// What comes just before and just after an item, and how many leave.
import { el, empty, facts, meter, named, note, visible } from "./elements.js";
import { count, percent } from "./format.js";
import { flowMap } from "./map.js";
import { go, redraw, route } from "./route.js";

const TRUNK = 240, LEAST_BRANCH = 46, BRANCH_GAP = 10; // heights, in pixels
const MOST_LINKS = 3;
let itemSearch = "";

const visitsOf = (page, item) => page.flow.rows.find((row) => row.items[0] === item);

const showFlow = (item) => go({ tab: "flow", item, row: null });

export function flowLinks(page, items) {
  const known = [...new Set(items)].filter((item) => visitsOf(page, item)).slice(0, MOST_LINKS);
  const links = known.map((item) => el("button.link", { key: item, onClick: () => showFlow(item) }, named(item)));
  return known.length > 0 && el("p.links", "Flow around ", links);
}

/** One side's share of the visits: the session's own edge, the commonest neighbours, and the rest. */
function branchesOf(row, side) {
  const edge = side === "before" ? { label: "Session starts", kind: "entry", count: row.entries } : { label: "Session ends", kind: "exit", count: row.exits };
  const rest = row[side].reduce((left, neighbour) => left - neighbour.count, row.visits - edge.count);
  return [edge, ...row[side], { label: "Other items", kind: "rest", count: rest }].filter((branch) => branch.count > 0 || branch === edge)
    .map((branch) => ({ ...branch, share: branch.count / (row.visits || 1) }))
    .map((branch) => ({ ...branch, height: Math.max(LEAST_BRANCH, TRUNK * branch.share + BRANCH_GAP) }));
}

const heightOf = (branches) => branches.reduce((sum, branch) => sum + branch.height, 0);

/** From the trunk at x = 0 to each branch at x = 100. */
function ribbons(branches) {
  const height = heightOf(branches);
  let [trunk, top] = [(height - TRUNK) / 2, 0];
  const paths = branches.map((branch) => {
    const thickness = Math.max(TRUNK * branch.share, branch.count ? 1 : 0), [from, to] = [trunk, top + (branch.height - thickness) / 2];
    [trunk, top] = [trunk + TRUNK * branch.share, top + branch.height];
    return el("g", { class: branch.kind },
      el("path", { d: `M0 ${from}C50 ${from} 50 ${to} 100 ${to}v${thickness}C50 ${to + thickness} 50 ${from + thickness} 0 ${from + thickness}Z` }),
      el("rect", { x: 96, y: to, width: 4, height: thickness }));
  });
  return el("svg.ribbons", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", style: { height: `${height}px` }, "aria-hidden": true }, paths);
}

function branchLabel(branch, page) {
  const parts = [
    el("span.label", branch.label ?? named(branch.item)),
    el("span.amount", el("b", percent(branch.share)), el("span.quiet", count(branch.count))),
    meter(branch.share),
  ];
  const title = branch.item && visible(branch.item);
  return el("li", { key: branch.kind ?? `item ${branch.item}`, class: branch.kind, style: { "--height": `${branch.height}px` } },
    visitsOf(page, branch.item) ? el("button.branch", { title, onClick: () => showFlow(branch.item) }, parts) : el("div.branch", { title }, parts));
}

function flowSide(row, side, page) {
  const branches = branchesOf(row, side);
  return el("div.side", { class: side }, el("h3", side === "before" ? "Just before" : "Just after"), ribbons(branches),
    el("ul", { "aria-label": `Just ${side}` }, branches.map((branch) => branchLabel(branch, page))));
}

function flowDiagram(row, page) {
  const ofVisits = (visits) => `${count(visits)} (${percent(visits / (row.visits || 1))})`;
  return [
    el("h2", el("span", "Around ", named(row.items[0]))),
    facts(["Sessions", `${count(row.count)} (${percent(row.support)})`], ["Visits", count(row.visits)], ["Enter here", ofVisits(row.entries)], ["Leave here", ofVisits(row.exits)]),
    el("div.diagram", flowSide(row, "before", page),
      el("div.trunk", { style: { "--height": `${TRUNK}px` } }, named(row.items[0])),
      flowSide(row, "after", page)),
    note("Shares are of its visits. A visit is a run of clicks on one item, so a session can have several."),
  ];
}

function itemPicker(page, chosen) {
  const wanted = itemSearch.trim().toLowerCase(), { rows } = page.flow;
  const matching = rows.filter((row) => row.items[0].toLowerCase().includes(wanted));
  const onInput = (event) => {
    itemSearch = event.target.value;
    redraw();
  };
  const onKeyDown = (event) => event.key === "Enter" && matching[0] && showFlow(matching[0].items[0]);
  return el("section.card.items", { "aria-label": "Items" },
    el("input", { type: "search", "aria-label": "Find an item", placeholder: "Find an item", value: itemSearch, onInput, onKeyDown }),
    el("p.columns", el("span", "Item"), el("span", "Sessions"), el("span", "Leave")),
    el("ul", matching.map((row) => el("li", { key: row.items[0] },
      el("button", { "aria-pressed": row === chosen, onClick: () => showFlow(row.items[0]) },
        named(row.items[0]), el("span", count(row.count)), el("span", percent(row.exits / (row.visits || 1))))))),
    !matching.length && note(whyNoFlow(rows)));
}

const whyNoFlow = (rows) => `The flow has only the ${rows.length} commonest items. Name another with --watch ITEM to add it.`;

/** The first step of the funnel, or else the commonest item. */
const usualItem = (page) => visitsOf(page, page.funnels.rows[0]?.items[0]) ?? page.flow.rows[0];

export function flow(page) {
  if (!page.flow.rows.length) return el("section.card", el("h2", "Flow"), empty(page.flow.why_empty));
  const chosen = route.item === null ? usualItem(page) : visitsOf(page, route.item);
  const body = chosen ? flowDiagram(chosen, page) : [el("h2", el("span", "Around ", named(route.item))), empty(whyNoFlow(page.flow.rows))];
  return el("div.flow", itemPicker(page, chosen), el("section.card.around", { "aria-label": "Flow" }, body), flowMap(page, chosen, showFlow));
}

/** For paper: the chosen item's diagram, and every item in a table. */
export function wholeFlow(page) {
  if (!page.flow.rows.length) return flow(page);
  const neighbours = (row, side) => row[side].map(({ item, count: visits }, at) => [at > 0 && ", ", named(item), ` ${percent(visits / row.visits)}`]);
  const lines = page.flow.rows.map((row) => el("tr", el("td", named(row.items[0], "bdi.name")),
    [count(row.visits), percent(row.entries / (row.visits || 1)), percent(row.exits / (row.visits || 1))].map((text) => el("td.number", text)),
    el("td", neighbours(row, "before")), el("td", neighbours(row, "after"))));
  const columns = ["Item", "Visits", "Enter", "Leave", "Just before", "Just after"];
  return [
    el("section.card.around", flowDiagram(visitsOf(page, route.item) ?? usualItem(page), page)),
    flowMap(page),
    el("section.card", el("h2", "Flow"), el("table.flows", el("thead", el("tr", columns.map((name) => el("th", name)))), el("tbody", lines))),
  ];
}
