// The page as a whole: in tabs on a screen, and all in a row on paper.
import { about } from "./about.js";
import { el, empty, named, note } from "./elements.js";
import { chosenKey, chosenPage, feed, isLive, report } from "./feed.js";
import { matcher } from "./filter.js";
import { findings } from "./findings.js";
import { flow, wholeFlow } from "./flow.js";
import { count, counted } from "./format.js";
import { chosenFunnel, funnelCard, segmentNames } from "./funnel.js";
import { heading, statusBanner, topBar, warningBanner } from "./heading.js";
import { listCard, listTable, tabOf, wholeList } from "./lists.js";
import { go, route } from "./route.js";

const OTHER_KEYS_PRINTED = 20;

const pinnedLists = (page) => page.lists.filter((list) => list.on_overview && list.rows.length);

function overview(page) {
  const pinned = pinnedLists(page).map((list) => listCard(list, page));
  return el("div.overview", { class: page.funnels.rows.length || pinned.length ? "" : "single" }, chosenFunnel(page), findings(page), el("div.pins", pinned));
}

function tabsOf(page) {
  const match = matcher(route.filter, page.lists);
  const lists = page.lists.filter(tabOf).map((list) => ({
    name: list.name,
    title: list.title,
    size: count(list.rows.filter(match).length) + (list.why_cut || list.why_limited ? "+" : ""),
    view: () => listTable(list, page, match),
  }));
  const own = (name, title, view) => ({ name, title, view: () => view(page) });
  return [own(null, "Overview", overview), own("flow", "Flow", flow), ...lists, own("about", "About", about)];
}

function tabStrip(tabs, open) {
  const choose = (tab) => go(tab === open ? {} : { tab: tab.name, row: null });
  const onKeyDown = (event) => {
    const at = tabs.indexOf(open), next = { ArrowRight: at + 1, ArrowLeft: at + tabs.length - 1, Home: 0, End: tabs.length - 1 }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(tabs[next % tabs.length]);
    event.currentTarget.children[next % tabs.length].focus();
  };
  return el("div.tabs", { role: "tablist", onKeyDown }, tabs.map((tab) => el("button",
    { key: tab.title, role: "tab", "aria-selected": tab === open, "aria-controls": "panel", tabIndex: tab === open ? 0 : -1, onClick: () => choose(tab) },
    tab.title, tab.size && [" ", el("span.count", tab.size)])));
}

function tabbed(page) {
  const tabs = tabsOf(page), open = tabs.find((tab) => tab.name === route.tab) ?? tabs[0];
  return [tabStrip(tabs, open), el("div", { id: "panel", role: "tabpanel", "aria-label": open.title }, open.view())];
}

function whyBlank(page) {
  if (page?.fault) return empty(page.fault);
  if (page === undefined) return el("p.empty", feed.status.state === "down" ? "Nothing was loaded." : "Loading…");
  if (feed.keyCount) {
    return el("p.empty", "There is no key ", named(chosenKey(), "bdi.name"), ". Find another above, or ",
      el("button.link", { onClick: () => go({ key: null, row: null }) }, "open the largest"), ".");
  }
  if (!isLive) return empty("The source has no sessions. Check it with clickmine inspect.");
  return empty(feed.status.state === "live" ? feed.status.detail : "There is no snapshot yet.");
}

export function onScreen() {
  const page = chosenPage(), key = chosenKey();
  return [
    topBar(feed.keyCount > (page ? 1 : 0)),
    el("main.wrap", statusBanner(page), key !== null && page !== null && heading(key, page), warningBanner(),
      page?.window ? tabbed(page) : el("section.card", whyBlank(page))),
  ];
}

function wholeOverview(page) {
  const funnels = page.funnels.rows.map((funnel) => funnelCard(funnel, page, null));
  const splits = page.funnels.rows.flatMap((funnel) => segmentNames(funnel).map((segment) => funnelCard(funnel, page, segment)));
  return [funnels.length ? funnels : chosenFunnel(page), findings(page, true), pinnedLists(page).map((list) => listCard(list, page, true)), splits];
}

export function onPaper() {
  const page = chosenPage();
  if (!page?.window) return onScreen();
  const others = (report.pages ?? []).filter((other) => other !== page).slice(0, OTHER_KEYS_PRINTED);
  const rest = others.length ? `The funnels and findings of ${counted(others.length, "other")} follow it. ` : "";
  return [
    el("p.masthead", el("b", "clickmine"), " ", named(report.source)),
    statusBanner(page), heading(page.key, page),
    feed.keyCount > 1 && note(`This is one of ${count(feed.keyCount)} keys. ${rest}Choose a key to print all of it.`),
    warningBanner(), wholeOverview(page), wholeFlow(page), about(page), page.lists.filter(tabOf).map(wholeList),
    others.map((other) => el("div.other", heading(other.key, other), wholeOverview(other))),
  ];
}
