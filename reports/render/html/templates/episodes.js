"use strict";
// The address holds the view, its filters and the episode, so that each can be linked to.
// Each history entry holds the place in the list, which therefore survives a reload.

const ROWS_AT_ONCE = 100;
const byId = (id) => document.getElementById(id);
const filters = byId("filters");
const pageTitle = document.title;

const listing = JSON.parse(byId("listing").textContent);
const episodes = listing.episodes.map(
  ([arm, task, repeat, status, score, questions, problem], index) => ({
    arm: listing.arms[arm], task: listing.tasks[task],
    repeat, status, score, questions, problem, index,
  }),
);
let matches = [];
const unfiltered = { address: "#episodes", rows: ROWS_AT_ONCE, top: 0 };
/** The list as it was last seen. */
let list = history.state?.list ?? unfiltered;
const remember = (address) => history.replaceState({ list }, "", address);

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const transcriptOf = (episode) => byId(`transcript-${episode.index}`);
const note = (text) => element("div", { className: "note" }, text);
const stamp = (arm) => arm.rehearsal && element("span", { className: "rehearsal" }, "REHEARSAL");
const repeated = new Set(episodes.filter((each) => each.repeat).map((each) => each.arm));
const armOf = ({ arm, repeat }) => (repeated.has(arm) ? `${arm.name}, repeat\u00a0${repeat}` : arm.name);

function scoreOf({ arm, score, status }) {
  if (score === null) return status;
  const needsExponent = arm.decimals > 8 || Math.abs(score) >= 1e12;
  return (needsExponent ? score.toPrecision(3) : score.toFixed(arm.decimals)) + arm.outOf;
}

/** `beside` is the name of a second arm, to show side by side. */
function addressOf({ arm, task, repeat }, beside) {
  const query = { suite: arm.suite, arm: arm.name, task: task.id, repeat, ...(beside && { beside }) };
  return `#episode?${new URLSearchParams(query)}`;
}

/** A status must begin with the word, or "scored" would find "unscored" too. */
function hasWord({ arm, task, status, problem }, word) {
  const text = `${task.id} ${task.tags} ${arm.suite} ${arm.name} ${arm.model} ${problem}`;
  return status.startsWith(word) || text.toLowerCase().includes(word);
}

function matching({ text, suite, arm, only, order }) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const found = episodes.filter((each) =>
    (!suite || each.arm.suite === suite)
    && (!arm || each.arm.name === arm)
    && (!only || (only === "transcript" ? transcriptOf(each) : each.status === only))
    && words.every((word) => hasWord(each, word)));
  if (!order) return found;
  const sign = order === "low" ? 1 : -1;
  return found.sort((a, b) => (a.score === null) - (b.score === null) || sign * (a.score - b.score));
}

function row(episode) {
  const { arm, task, status, score, questions, problem } = episode;
  return element("tr", {},
    element("th", { scope: "row" },
      element("a", { href: addressOf(episode) }, task.id),
      note([arm.suite, !transcriptOf(episode) && "no transcript", problem].filter(Boolean).join(" · "))),
    element("td", {}, armOf(episode), " ", stamp(arm)),
    element("td", { className: `figure ${status}` }, scoreOf(episode), score !== null && note(arm.metric)),
    element("td", { className: "figure roomy" }, `${questions ?? "-"}`));
}

function addRows() {
  const rows = byId("rows");
  const added = matches.slice(rows.children.length, list.rows).map(row);
  rows.append(...added);
  byId("more").hidden = rows.children.length === matches.length;
  return added;
}

function showList(query) {
  if (location.hash !== list.address) list = { ...unfiltered, address: location.hash };
  for (const field of filters.elements) field.value = query.get(field.name) ?? "";
  matches = matching({ text: "", ...Object.fromEntries(query) });
  const [found, all] = [matches, episodes].map((some) => some.length.toLocaleString("en"));
  byId("found").textContent = `${found} of ${all} episodes`;
  byId("clear").hidden = !query.size;
  byId("list").hidden = !matches.length;
  byId("rows").replaceChildren();
  addRows();
}

function showEpisode(query) {
  const back = element("a", { href: list.address, className: "back" }, "← Episodes");
  const heading = (...words) => element("h1", { tabIndex: -1 }, ...words);
  const onTask = episodes.filter((each) =>
    each.task.id === query.get("task") && each.arm.suite === query.get("suite"));
  const episode = onTask.find((each) =>
    each.arm.name === query.get("arm") && `${each.repeat}` === query.get("repeat"));
  if (!episode) {
    byId("episode").replaceChildren(back, heading("This report has no such episode"));
    return;
  }
  const alike = onTask.filter((each) => each.arm.rehearsal === episode.arm.rehearsal);
  const byArm = Map.groupBy(alike, (each) => each.arm);
  const peers = [...byArm.values()].map((own) => own.find((each) => each.repeat === episode.repeat) ?? own[0]);
  const others = peers.filter((each) => each !== episode);
  const other = others.find((each) => each.arm.name === query.get("beside"));
  // A switch to the arm that stands beside this one swaps the two.
  const beside = (each) => (each === other ? episode : other)?.arm.name;
  const links = (id, title, choices, label) => choices.length > 1 && element("div", { className: "choices" },
    note(title),
    element("nav", { id, className: "suites", ariaLabel: title }, ...choices.map((each) =>
      element("a", { href: addressOf(each, beside(each)), ariaCurrent: each === episode ? "page" : null },
        element("span", {}, label(each)), " ", element("b", {}, scoreOf(each))))));
  const meanings = Object.assign({}, ...peers.map((each) => each.arm.terms));
  byId("episode").replaceChildren(element("div", {},
    back,
    heading(episode.task.id, " ", stamp(episode.arm)),
    element("p", { className: "lede" }, `${armOf(episode)} on ${episode.arm.suite}`),
    element("dl", { className: "terms" }, ...Object.entries(meanings).map(([term, meaning]) =>
      element("div", {}, element("dt", {}, term), element("dd", {}, meaning)))),
    links("arms", "Each arm (an agent with its settings) on this task, and its score", peers, (each) =>
      (each.repeat === episode.repeat ? each.arm.name : armOf(each))),
    links("repeats", "Repeats: the same arm, playing this task again", byArm.get(episode.arm), (each) => `repeat ${each.repeat}`),
    others.length && besideField(episode, others, other),
    other ? sideBySide([episode, other]) : transcript(episode)));
  document.title = `${episode.task.id} · ${pageTitle}`;
}

function besideField(episode, others, other) {
  const field = element("select", { id: "beside" },
    new Option("No other arm", ""),
    ...others.map((each) => new Option(each.arm.name, each.arm.name, false, each === other)));
  field.addEventListener("change", () => go(addressOf(episode, field.value), "#beside"));
  return element("label", { className: "choices note" }, "Side by side with", field);
}

function sideBySide(pair) {
  const columns = pair.map((each) => element("div", {},
    element("h2", {}, armOf(each), " ", element("b", {}, scoreOf(each))), transcript(each)));
  return element("div", {}, differences(pair, columns), element("div", { className: "columns" }, ...columns));
}

/** A transcript's facts, each with its first judge's verdict. */
function factsIn(column) {
  const facts = column.querySelector("[data-fact]")?.closest(".card").querySelectorAll("[data-fact]");
  // A model judge numbers the facts itself, so the same id need not mean the same fact.
  return new Map([...facts ?? []].map((fact) => {
    const [text, status] = [fact.querySelector(".text"), fact.querySelector(".status")];
    return [`${fact.dataset.fact} ${text.textContent}`, { text, status }];
  }));
}

function differences(pair, columns) {
  const [first, second] = columns.map(factsIn);
  const shared = [...first.keys()].filter((key) => second.has(key)).map((key) => [first.get(key), second.get(key)]);
  if (!shared.length) return null;
  const differing = shared.filter(([a, b]) => a.status.textContent !== b.status.textContent);
  const rows = differing.map((both) => element("tr", {},
    element("th", { scope: "row" }, both[0].text.cloneNode(true)),
    ...both.map(({ status }) => element("td", {}, status.cloneNode(true)))));
  const titles = ["what the user wants", ...pair.map(armOf)].map((title) => element("th", { scope: "col" }, title));
  return element("section", { className: "card differences" },
    element("h2", {}, `The two differ on ${differing.length} of ${shared.length} verdicts`),
    rows.length && element("table", {},
      element("thead", {}, element("tr", {}, ...titles)), element("tbody", {}, ...rows)));
}

function transcript(episode) {
  const stored = transcriptOf(episode);
  // Its text was escaped when the page was written.
  if (stored) return element("div", { innerHTML: stored.textContent });
  return element("p", { className: "notice" },
    "This transcript was left out to keep the file small. To read it: ",
    element("code", {}, "askfirst show RUN_FOLDER TASK"), episode.problem && note(episode.problem));
}

/** Shows what the address names, and returns its element. */
function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const view = ["episodes", "episode"].includes(name) ? name : "results";
  document.title = pageTitle;
  if (view === "episodes") showList(new URLSearchParams(query));
  if (view === "episode") showEpisode(new URLSearchParams(query));
  for (const each of document.querySelectorAll("main > div")) each.hidden = each.id !== view;
  for (const link of document.querySelectorAll("[data-view]")) {
    link.ariaCurrent = link.dataset.view.startsWith(view) ? "page" : null;
  }
  document.querySelector("[data-view=episodes]").href = list.address;
  remember();
  return (view === "results" && byId(name)) || byId(view);
}

/** Follows a link. Given a selector for the focus, the page stays scrolled where it is. */
function go(address, focus) {
  const top = scrollY;
  if (!byId("episodes").hidden) list = { ...list, top, opened: address };
  remember();
  if (address !== (location.hash || "#")) history.pushState(null, "", address);
  const target = route();
  if (focus) scrollTo(0, top);
  else if (target.id === "episodes") scrollTo(0, list.top);
  else target.scrollIntoView();
  const opened = [...target.querySelectorAll("#rows a")].find((link) => link.hash === list.opened);
  (opened ?? target.querySelector(focus ?? "h1"))?.focus({ preventScroll: true });
}

function filterBy(fields) {
  const query = new URLSearchParams(fields.filter(([, value]) => value));
  remember(query.size ? `#episodes?${query}` : "#episodes");
  route();
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;
for (const [field, key] of [["suite", "suite"], ["arm", "name"]]) {
  const values = [...new Set(listing.arms.map((arm) => arm[key]))].sort(inOrder);
  filters.elements[field].append(...values.map((value) => new Option(value, value)));
}
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => filterBy([...new FormData(filters)]));
byId("clear").addEventListener("click", () => {
  filterBy([]);
  byId("episodes").querySelector("h1").focus({ preventScroll: true });
});
byId("more").addEventListener("click", () => {
  list = { ...list, rows: list.rows + ROWS_AT_ONCE };
  remember();
  addRows()[0].querySelector("a").focus();
});
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const address = link.getAttribute("href");
  const choices = link.closest("#arms, #repeats");
  go(address, choices && `#${choices.id} [aria-current]`);
});
// After Back, Forward or a reload, the browser itself restores the scroll position.
addEventListener("popstate", ({ state }) => {
  if (state?.list.address === location.hash) list = state.list;
  const target = route();
  if (!state) target.scrollIntoView();
});
route();
