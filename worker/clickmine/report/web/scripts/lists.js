// A section's rows: as a table to sort and filter, or as a card on the overview.
import { patternChart, patternPlot, sparkline } from "./chart.js";
import { advice, chips, el, empty, isShortened, meter, note, prose } from "./elements.js";
import { isLive } from "./feed.js";
import { flowLinks } from "./flow.js";
import { count, percent } from "./format.js";
import { choosing, go, redraw, route } from "./route.js";

const ROWS_AT_ONCE = 50;
const ORDERS = {
  pattern: (one, other) => one.id.localeCompare(other.id),
  sessions: (one, other) => one.count - other.count,
  figure: (one, other) => one.figure - other.figure || one.count - other.count,
};
const rowsShown = new Map(); // by the list's name

const rowId = (list, row) => `${list.name}:${row.id}`;

const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const tabOf = (list) => (list.on_overview ? null : list.name);

/** `route.sort` is a column, with a minus for the greatest first. Without it, rows are in the section's own order. */
function sortedRows(list, match) {
  const matching = list.rows.filter(match), column = route.sort?.replace(/^-/, "");
  if (!Object.hasOwn(ORDERS, column)) return matching.sort((one, other) => match(other) - match(one));
  return matching.sort((one, other) => (column === route.sort ? 1 : -1) * ORDERS[column](one, other));
}

function sortingHeader(column, label) {
  const turns = column === "pattern" ? [column, `-${column}`] : [`-${column}`, column];
  const direction = { [column]: "ascending", [`-${column}`]: "descending" }[String(route.sort)];
  const onClick = () => go({ sort: turns[turns.indexOf(route.sort) + 1] ?? null });
  return el("th", { class: column, scope: "col", "aria-sort": direction }, el("button", { onClick }, label));
}

function rowDetail(list, row, page) {
  return el("div.detail", isShortened(row) && el("p.whole", { tabIndex: 0, "aria-label": "The whole pattern" }, chips(row, true)),
    patternChart(page, row, list.figure), el("div.footer", flowLinks(page, row.items)));
}

const limitBanner = (list) => list.why_limited !== "" && el("p.banner", advice(list.why_limited));

function tableRow(list, row, page) {
  const isOpen = route.row === rowId(list, row), plot = patternPlot(page, row);
  return el("tbody.row", { ...choosing(rowId(list, row)), class: isOpen ? "open" : "" },
    el("tr",
      el("td.pattern", el("button.opener", { "aria-expanded": isOpen }, chips(row)), el("p.sentence", prose(row.sentence, row.items))),
      el("td.trend", plot && sparkline(plot)),
      el("td.sessions", count(row.count), list.figure !== "support" && el("span.quiet", percent(row.support))),
      el("td.figure", el("b", percent(row.figure)), meter(row.figure))),
    isOpen && el("tr", el("td", { colSpan: 4 }, rowDetail(list, row, page))));
}

function filterField() {
  const onInput = (event) => go({ filter: event.target.value || null }, route.filter !== null && event.target.value !== "");
  return el("input.filter", {
    type: "search",
    "aria-label": "Filter by item or pattern",
    placeholder: "Item or pattern, as cart !checkout",
    autocapitalize: "off",
    spellcheck: false,
    value: route.filter ?? "",
    onInput,
  });
}

function noMatch(page, match) {
  const others = page.lists.filter((list) => list.rows.some(match)).map((list) =>
    el("button.link", { key: list.name, onClick: () => go({ tab: tabOf(list), row: null }) }, `${list.title} (${count(list.rows.filter(match).length)})`));
  if (others.length) return el("p.empty.links", "Nothing here matches. See ", others);
  return empty(`No listed pattern matches, though it may occur. Count any pattern with ${isLive ? "clickmine query and " : ""}--pattern.`);
}

export function listTable(list, page, match) {
  const rows = sortedRows(list, match), chosenAt = rows.findIndex((row) => rowId(list, row) === route.row);
  const shown = Math.max(rowsShown.get(list.name) ?? ROWS_AT_ONCE, Math.ceil((chosenAt + 1) / ROWS_AT_ONCE) * ROWS_AT_ONCE);
  const showMore = () => {
    rowsShown.set(list.name, shown + ROWS_AT_ONCE);
    redraw();
  };
  const isGone = route.row?.startsWith(`${list.name}:`) && !list.rows.some((row) => rowId(list, row) === route.row);
  return el("section.card.list", { "aria-label": list.title },
    el("div.toolbar", filterField(), note(list.meaning)),
    limitBanner(list),
    isGone && note("The pattern that was chosen is not in this snapshot."),
    rows.length > 0 && el("table.patterns",
      el("thead", el("tr", sortingHeader("pattern", "Pattern"), el("td.trend"), sortingHeader("sessions", "Sessions"), sortingHeader("figure", capitalised(list.figure)))),
      rows.slice(0, shown).map((row) => tableRow(list, row, page))),
    !rows.length && (list.rows.length ? noMatch(page, match) : !list.why_cut && !list.why_limited && empty(list.why_empty)),
    rows.length > shown && el("p.more", el("button.plain", { onClick: showMore }, "Show more"), `${count(shown)} of ${count(rows.length)}`),
    note(list.why_cut));
}

export function listCard(list, page, allOpen = false) {
  const rows = list.rows.map((row) => {
    const plot = patternPlot(page, row), isOpen = allOpen ? plot !== null : route.row === rowId(list, row);
    return el("li.finding.row", { ...choosing(rowId(list, row)), class: isOpen ? "open" : "" },
      el("div.story", el("button.opener", { "aria-expanded": isOpen }, chips(row)), el("p.sentence", prose(row.sentence, row.items))),
      el("div.figures", el("div.size", el("b", percent(row.figure))), plot && sparkline(plot)),
      isOpen && rowDetail(list, row, page));
  });
  return el("section.card.pinned", { key: list.name, "aria-label": list.title }, el("h2", list.title), el("ul", rows), note(list.why_cut));
}

/** For paper: every row, unfiltered. */
export function wholeList(list) {
  const lines = list.rows.map((row) => el("tr", el("td", chips(row)), el("td.number", count(row.count)),
    list.figure !== "support" && el("td.number", percent(row.support)), el("td.number", percent(row.figure))));
  const columns = ["Sessions", ...new Set(["Support", capitalised(list.figure)])];
  return el("section.card", el("h2", list.title), note(list.meaning), limitBanner(list), note(list.why_cut),
    lines.length ? el("table", el("thead", el("tr", el("th", "Pattern"), columns.map((name) => el("th.number", name)))), el("tbody", lines)) : !list.why_limited && empty(list.why_empty));
}
