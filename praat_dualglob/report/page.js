"use strict";
// The list of APs. Users' text reaches the page only through textContent and attributes, never as markup.

const PAGE_SIZE = 20;
const MOST_OPTIONS = 500;
const ANY_FLAG = "(any flag)";
const byId = (id) => document.getElementById(id);

// The first line holds the columns. Each further line is one AP's drawing, parsed only when it is chosen.
const lines = byId("data").textContent.split("\n");
const data = JSON.parse(lines[0]);
const everyAp = data.start.map((_, ap) => ap);
const word = (column, ap) => data.words[data.worded[column][ap]];
const collator = new Intl.Collator("ko", { numeric: true });

const filters = byId("filters");
const body = byId("list").tBodies[0];
const headings = [...byId("list").tHead.rows[0].cells];
const view = { column: "confidence", sign: 1, sorted: [], shown: [], position: 0, where: {}, saved: null };

function make(tag, text, attributes = {}, namespace = "http://www.w3.org/1999/xhtml") {
  const element = document.createElementNS(namespace, tag);
  element.textContent = text;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// Sorting and filtering

const wordsIn = (column) => [...new Set(data.worded[column])];
const valuesOf = (column, text) => (column === "flags" && text ? [ANY_FLAG, ...text.split(" ")] : [text]);

function sortKeys(column) {
  if (!data.worded[column]) return data[column].map((value) => value ?? -1);
  const ranks = [];
  const ordered = wordsIn(column).sort((a, b) => collator.compare(data.words[a], data.words[b]));
  ordered.forEach((number, rank) => (ranks[number] = data.words[number] ? rank : ordered.length));
  return data.worded[column].map((number) => ranks[number]);
}

function sort() {
  const keys = sortKeys(view.column);
  view.sorted = everyAp.slice().sort((a, b) => view.sign * (keys[a] - keys[b]));
  for (const heading of headings) {
    const direction = view.sign > 0 ? "ascending" : "descending";
    heading.setAttribute("aria-sort", heading.dataset.column === view.column ? direction : "none");
  }
  filter();
}

// Columns that only links ask for.
const undrawn = new Set(data.undrawn);
const special = {
  drawn: (ap) => !undrawn.has(ap),
  doubtful: (ap) => word("flags", ap) || word("pattern", ap) === "?",
};
const TITLES = { kind: "pattern", length: "syllables", bin: "confidence", place: "IP", predicted: "model said", ...data.titles };

function filter() {
  const tests = [];
  const folded = (text) => text.normalize("NFC").toLowerCase().replace(/\s/g, "");
  const search = filters.elements.search.value.trim();
  if (search) {
    const hits = data.words.map((text) => folded(text).includes(folded(search)));
    tests.push((ap) => ["text", "file", "speaker"].some((column) => hits[data.worded[column][ap]]));
  }
  const where = { ...view.where };
  for (const { name, value } of filters.querySelectorAll("select")) if (value) where[name] = value;
  for (const [name, value] of Object.entries(where)) {
    tests.push(special[name] ?? ((ap) => valuesOf(name, word(name, ap)).includes(value)));
  }
  const audible = Boolean(filters.elements.audible?.checked);
  if (audible) tests.push((ap) => ap in data.clips);
  view.shown = view.sorted.filter((ap) => tests.every((test) => test(ap)));

  const named = Object.entries(where).map(([name, value]) => (special[name] ? name : `${TITLES[name] ?? name} ${value}`));
  const parts = [search && `“${search}”`, ...named, audible && "with audio"].filter(Boolean);
  byId("aps-title").textContent = parts.length ? `APs: ${parts.join(", ")}` : "All APs";
  view.saved = { where, search, audible, column: view.column, sign: view.sign };
  remember();
  show(0);
}

// In the history, which outlasts a reload and puts no text into the address.
const remember = () => history.replaceState(view.saved, "");

function restore({ where, search = "", audible = false }) {
  view.where = { ...where };
  filters.elements.search.value = search;
  if (filters.elements.audible) filters.elements.audible.checked = audible;
  for (const select of filters.querySelectorAll("select")) {
    select.value = where[select.name] ?? "";
    if (select.value) delete view.where[select.name];
  }
}

// The list

function listRow(position) {
  const ap = view.shown[position];
  const isChosen = position === view.position;
  const row = make("tr", "", { tabindex: isChosen ? 0 : -1, "aria-selected": isChosen, "data-position": position });
  row.classList.toggle("audible", ap in data.clips);
  row.classList.toggle("person", word("source", ap) === "person");
  const figures = {
    start: data.start[ap].toFixed(2),
    syllables: data.syllables[ap] || "",
    confidence: data.confidence[ap]?.toFixed(2) ?? "",
  };
  for (const { column } of headings.map((heading) => heading.dataset)) {
    const text = figures[column] ?? word(column, ap);
    const title = column === "flags" ? text.split(" ").map((flag) => data.meanings[flag] ?? "").join(" ") : text;
    row.append(make("td", column === "file" ? text.replace(/\.TextGrid$/i, "") : text, { class: column, title }));
  }
  return row;
}

function show(position) {
  const total = view.shown.length;
  view.position = Math.max(Math.min(position, total - 1), 0);
  const first = view.position - (view.position % PAGE_SIZE);
  const stop = Math.min(first + PAGE_SIZE, total);
  body.replaceChildren(...Array.from({ length: stop - first }, (_, offset) => listRow(first + offset)));
  const [from, to, of] = [first + 1, stop, total].map((number) => number.toLocaleString("en"));
  byId("count").textContent = total ? `${from}–${to} of ${of}` : "No AP matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = stop === total;
  byId("detail").hidden = !total;
  byId("player").pause();
  if (total) describeAp(view.shown[view.position]);
}

function choose(position) {
  show(position);
  const row = body.querySelector('[tabindex="0"]');
  row.focus({ preventScroll: true });
  document.querySelector(".browser").scrollIntoView({ block: "nearest" });
  row.scrollIntoView({ block: "nearest" });
  if (byId("autoplay")?.checked) play();
}

function play() {
  const clip = data.clips[view.shown[view.position]];
  if (!clip) return;
  byId("player").src = `data:audio/wav;base64,${clip}`;
  byId("player").play().catch((error) => {
    if (error.name !== "AbortError") byId("play").textContent = "This browser cannot play it"; // else the next AP cut it off
  });
}

// One AP

function describeAp(ap) {
  const label = [word("pattern", ap) || "no label", word("boundary", ap)].join(" ");
  byId("ap-title").textContent = `${word("text", ap)}\u2003${label}`.trim();
  const confidence = data.confidence[ap];
  const odds = confidence === null ? word("reason", ap) : `${confidence.toFixed(2)}, then ${word("runnerUp", ap)}`;
  const facts = {
    File: word("file", ap),
    Time: `${data.start[ap].toFixed(3)} to ${(data.start[ap] + data.lengthMs[ap] / 1000).toFixed(3)} s`,
    Speaker: word("speaker", ap),
    "Label by": word("source", ap),
    "Model said": `${word("predicted", ap)} ${odds}`.trim(),
    Reference: data.worded.reference ? word("reference", ap) : "",
    ...Object.fromEntries(Object.entries(data.titles).map(([column, title]) => [`${title}\u200b`, word(column, ap)])),
    ...Object.fromEntries(word("flags", ap).split(" ").map((flag) => [flag, flag && (data.meanings[flag] ?? "A flag.")])),
  };
  const known = Object.entries(facts).filter(([, text]) => text);
  byId("ap-facts").replaceChildren(...known.flatMap(([name, text]) => [make("dt", name), make("dd", text)]));
  if (byId("play")) {
    byId("play").disabled = !(ap in data.clips);
    byId("play").textContent = ap in data.clips ? "▶ Play" : "No audio for this AP";
  }
  drawAp(ap);
}

// The drawing's form is described in reading.py.
function drawAp(ap) {
  const [syllables, tones, lowest, highest, packed = ""] = JSON.parse(lines[ap + 1]);
  const [left, right, top, bottom, foot] = [46, 426, 34, 240, 274];
  const plot = byId("ap-plot");
  const add = (tag, attributes, text = "") => plot.append(make(tag, text, attributes, plot.namespaceURI));
  const within = (value, least, most) => Math.min(Math.max(value, least), most);
  const x = (ms) => left + (right - left) * within(ms / (data.lengthMs[ap] || 1), 0, 1);
  const reachSt = Math.max((highest - lowest) / 20 + 1, 5); // so that a level pitch looks level
  const middleSt = (highest + lowest) / 20;
  const y = (st) => (top + bottom) / 2 - ((st - middleSt) / reachSt) * ((bottom - top) / 2);
  plot.replaceChildren();

  const levels = [...atob(packed)].map((letter) => letter.charCodeAt(0));
  const stepX = (right - left) / levels.length;
  const points = levels.map(
    (level, n) => level && [left + (n + 0.5) * stepX, y((lowest + ((highest - lowest) * (level - 1)) / 254) / 10)],
  );
  if (packed) {
    const [lowHz, highHz] = [-reachSt, reachSt].map((st) => 100 * 2 ** ((middleSt + st) / 12));
    const stepHz = [10, 20, 25, 50, 100].find((step) => (highHz - lowHz) / step < 7) ?? 200;
    for (let hz = Math.ceil(lowHz / stepHz) * stepHz; hz < highHz; hz += stepHz) {
      const height = y(12 * Math.log2(hz / 100));
      add("line", { class: "grid", x1: left, x2: right, y1: height, y2: height });
      add("text", { class: "tick", x: left - 8, y: height + 4 }, hz);
    }
    add("text", { class: "tick", x: left - 8, y: top - 12 }, "Hz");
  } else {
    add("text", { class: "empty", x: (left + right) / 2, y: (top + bottom) / 2 }, "No F0");
  }

  for (const height of [bottom, foot]) add("line", { class: "axis", x1: left, x2: right, y1: height, y2: height });
  add("line", { class: "axis", x1: right, x2: right, y1: top, y2: foot });
  for (let n = 0; n < syllables.length; n += 2) {
    const [from, to] = [x(syllables[n]), x(syllables[n + 2] ?? Infinity)];
    add("line", { class: "axis", x1: from, x2: from, y1: top, y2: foot });
    add("text", { class: "syllable", x: (from + to) / 2, y: foot - 11 }, syllables[n + 1]);
  }

  add("text", { class: "label", x: left, y: foot + 16 }, "0");
  add("text", { class: "label", x: (left + right) / 2, y: foot + 16 }, "Time (ms)");
  add("text", { class: "label", x: right, y: foot + 16 }, data.lengthMs[ap]);

  let run = [];
  for (const point of [...points, 0]) {
    if (point) run.push(point);
    else if (run.length) add("polyline", { points: [run[0], ...run.splice(0)].join(" ") });
  }

  let freeX = 0;
  for (let n = 0; n < tones.length; n += 2) {
    const [at, halfWidth] = [x(tones[n]), 5.5 * tones[n + 1].length];
    const near = points.filter((point) => point && Math.abs(point[0] - at) < 1.5 * stepX);
    const [point] = near.sort((a, b) => Math.abs(a[0] - at) - Math.abs(b[0] - at));
    add("line", { class: "stem", x1: at, x2: at, y1: top - 4, y2: point ? point[1] : bottom });
    if (point) add("circle", { cx: at, cy: point[1], r: 4 });
    const labelX = within(at, freeX + halfWidth, plot.viewBox.baseVal.width - halfWidth);
    add("text", { class: "tone", x: labelX, y: top - 10 }, tones[n + 1]);
    freeX = labelX + halfWidth + 7;
  }
}

// Wiring

for (const select of filters.querySelectorAll("select")) {
  const texts = wordsIn(select.name).flatMap((number) => valuesOf(select.name, data.words[number]));
  const values = [...new Set(texts)].filter(Boolean);
  if (values.length > MOST_OPTIONS) select.parentElement.remove(); // the search finds speakers too
  else select.append(new Option("all", ""), ...values.sort(collator.compare).map((text) => new Option(text, text)));
}
filters.addEventListener("input", filter);
filters.addEventListener("reset", (event) => {
  event.preventDefault();
  restore({ where: {} });
  filter();
});
filters.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-where]");
  if (!link) return;
  restore({ where: JSON.parse(link.dataset.where) });
  filter();
});
addEventListener("hashchange", remember);
for (const heading of headings) {
  heading.addEventListener("click", () => {
    view.sign = view.column === heading.dataset.column ? -view.sign : 1;
    view.column = heading.dataset.column;
    sort();
  });
}
body.addEventListener("click", (event) => choose(Number(event.target.closest("tr").dataset.position)));
// The keys serve the list while it fills the middle of the window, unless a field or button has a use for them.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const { top, bottom } = byId("aps").getBoundingClientRect();
  const isAtList = body.contains(target) || (top < innerHeight / 2 && bottom > innerHeight / 2);
  if (!isAtList || !view.shown.length || event.altKey || event.ctrlKey || event.metaKey || target.matches("select")) return;
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE_SIZE, PageUp: -PAGE_SIZE, Home: -Infinity, End: Infinity };
  const isTyping = target.matches("[type=search]");
  if (key in step && !(isTyping && (key === "Home" || key === "End"))) choose(view.position + step[key]);
  else if ((key === "Enter" || key === " ") && !target.matches("button, input, summary")) play();
  else return;
  event.preventDefault();
});
const turn = (pages) => show((Math.floor(view.position / PAGE_SIZE) + pages) * PAGE_SIZE);
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
byId("play")?.addEventListener("click", play);
if (history.state) {
  restore(history.state);
  Object.assign(view, { column: history.state.column, sign: history.state.sign });
}
sort();
