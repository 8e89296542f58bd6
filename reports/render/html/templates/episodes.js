"use strict";
// The address holds the view, its filters and the episode, so that each can be linked to.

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
let lastList = "#episodes";

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const transcriptOf = (episode) => byId(`transcript-${episode.index}`);
const note = (text) => element("div", { className: "note" }, text);
const stamp = (arm) => arm.rehearsal && element("span", { className: "rehearsal" }, "REHEARSAL");
const armOf = ({ arm, repeat }) => (repeat ? `${arm.name}, repeat ${repeat}` : arm.name);

function scoreOf({ arm, score, status }) {
  if (score === null) return status;
  const needsExponent = arm.decimals > 8 || Math.abs(score) >= 1e12;
  return needsExponent ? score.toPrecision(3) : score.toFixed(arm.decimals);
}

function addressOf({ arm, task, repeat }) {
  return `#episode?${new URLSearchParams({ suite: arm.suite, arm: arm.name, task: task.id, repeat })}`;
}

function matching({ text, suite, arm, only, order }) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const searched = (each) => `${each.task.id} ${each.task.tags} ${each.problem}`.toLowerCase();
  const found = episodes.filter((each) =>
    (!suite || each.arm.suite === suite)
    && (!arm || each.arm.name === arm)
    && (!only || (only === "transcript" ? transcriptOf(each) : each.status === only))
    && words.every((word) => searched(each).includes(word)));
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

function showMore() {
  const rows = byId("rows");
  const added = matches.slice(rows.children.length, rows.children.length + ROWS_AT_ONCE).map(row);
  rows.append(...added);
  byId("more").hidden = rows.children.length === matches.length;
  return added;
}

function showList(query) {
  for (const field of filters.elements) field.value = query.get(field.name) ?? "";
  matches = matching({ text: "", ...Object.fromEntries(query) });
  const [found, all] = [matches, episodes].map((list) => list.length.toLocaleString("en"));
  byId("found").textContent = `${found} of ${all} episodes`;
  byId("rows").replaceChildren();
  showMore();
  lastList = location.hash;
}

function showEpisode(query) {
  const back = element("a", { href: lastList, className: "back" }, "← Episodes");
  const heading = (...words) => element("h1", { tabIndex: -1 }, ...words);
  const onTask = episodes.filter((each) =>
    each.task.id === query.get("task") && each.arm.suite === query.get("suite"));
  const episode = onTask.find((each) =>
    each.arm.name === query.get("arm") && `${each.repeat}` === query.get("repeat"));
  if (!episode) {
    byId("episode").replaceChildren(back, heading("This report has no such episode"));
    return;
  }
  const alike = (each) => each.repeat === episode.repeat && each.arm.rehearsal === episode.arm.rehearsal;
  const peers = onTask.filter(alike).map((each) =>
    element("a", { href: addressOf(each), ariaCurrent: each === episode ? "page" : null },
      each.arm.name, " ", element("b", {}, scoreOf(each))));
  byId("episode").replaceChildren(
    back,
    heading(episode.task.id, " ", stamp(episode.arm)),
    element("p", { className: "lede" }, `${armOf(episode)} on ${episode.arm.suite}`),
    element("nav", { className: "suites", ariaLabel: "Each arm on this task" }, ...peers),
    transcript(episode));
  document.title = `${episode.task.id} · ${pageTitle}`;
}

function transcript(episode) {
  const stored = transcriptOf(episode);
  // Its text was escaped when the page was written.
  if (stored) return element("div", { innerHTML: stored.textContent });
  return element("p", { className: "notice" },
    "This transcript was left out to keep the file small. To read it: ",
    element("code", {}, "askfirst show RUN_FOLDER TASK"), episode.problem && note(episode.problem));
}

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
  return (view === "results" && byId(name)) || byId(view);
}

for (const [field, key] of [["suite", "suite"], ["arm", "name"]]) {
  const values = new Set(listing.arms.map((arm) => arm[key]));
  filters.elements[field].append(...[...values].map((value) => new Option(value, value)));
}
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(null, "", `#episodes?${query}`);
  showList(query);
});
byId("more").addEventListener("click", () => showMore()[0].querySelector("a").focus());
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
});
addEventListener("hashchange", () => {
  const target = route();
  target.scrollIntoView();
  target.querySelector("h1")?.focus({ preventScroll: true });
});
route();
