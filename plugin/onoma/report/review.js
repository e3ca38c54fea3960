"use strict";
// The editor's verdicts: a row for each change or suggestion, and the file that holds them.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const readJson = (id) => JSON.parse(document.getElementById(id).textContent);
const settings = readJson("settings");
const clips = readJson("clips");
const rowOf = new WeakMap(); // by its item in a list, and by its place in a transcript
const CONTEXT = 5; // places on each side

// The children of a paragraph as the page came, which number its places.
const placesOf = (said) => (said.places ??= [...said.children]);
const oldText = (place) => (place.querySelector("del") ?? place).textContent;
const finalText = (place) => (rowOf.has(place) ? rowOf.get(place).final : place.textContent);

function clock(seconds) {
  return new Date(seconds * 1000).toISOString().slice(11, 19).replace(/^[0:]{1,4}/, "");
}

class Row {
  // `said` is a paragraph's text. A row for words that the editor picked has their `count`.
  constructor(said, index, count = 0) {
    const paragraph = said.parentElement;
    const places = placesOf(said);
    Object.assign(this, { said, index, count, place: places[index], set: said.closest(".set") });
    this.picked = places.slice(index, index + count);
    this.item = document.getElementById("row").content.firstElementChild.cloneNode(true);
    this.item.id = `${paragraph.id}/${index + 1}`;
    if (count) {
      const old = this.picked.map(oldText).join(" ");
      const { at } = this.place.dataset;
      this.cells = { old, new: old, start: at, recording: paragraph.dataset.recording, reason: "" };
      this.place = this.item.querySelector(".shown").cloneNode(true);
      this.place.className = "change";
      this.picked[0].before(this.place);
      for (const each of this.picked) each.hidden = true;
    } else {
      this.cells = JSON.parse(this.place.dataset.cells);
    }
    const isSuggestion = this.place.classList.contains("suggestion");
    const kind = this.cells.reason === settings.rescored ? "rescored" : "change";
    this.kind = count ? "addition" : isSuggestion ? "suggestion" : kind;
    const [earlier, later] = [paragraph.previousElementSibling, paragraph.nextElementSibling].map(
      (each) => (each?.matches(".paragraph") ? placesOf(each.querySelector(".said")) : []),
    );
    this.sides = [
      [...earlier, ...places.slice(0, index)].slice(-CONTEXT),
      [...places.slice(index + (count || 1)), ...later].slice(0, CONTEXT),
    ];
    const part = (selector) => this.item.querySelector(selector);
    const seconds = Number(this.cells.start);
    part("a").textContent = `${said.closest(".story").dataset.story}, ${clock(seconds)}`;
    part("a").href = addressOf(paragraph);
    part(".why").textContent = isSuggestion || count ? "" : `· ${this.cells.reason}`;
    part(".probability").textContent = this.cells.probability && (+this.cells.probability).toFixed(2);
    if (this.place.dataset.clip) part(".play").dataset.clip = this.place.dataset.clip;
    part(".shown").classList.toggle("suggestion", isSuggestion);
    for (const each of [this.item, this.place]) rowOf.set(each, this);
    this.show({});
  }

  get stands() {
    return this.verdict === "wrong" || (this.kind === "suggestion" && !this.verdict);
  }

  get final() {
    return this.stands ? this.cells.old : (this.typed ?? this.cells.new);
  }

  show({ verdict = this.cells.verdict ?? "", typed }) {
    Object.assign(this, { verdict, typed });
    for (const each of [this.place, this.item.querySelector(".shown")]) {
      each.querySelector("del").textContent = this.cells.old;
      each.querySelector("ins").textContent = typed ?? this.cells.new;
      each.classList.toggle("stands", this.stands);
      each.dataset.verdict = verdict;
    }
    const pressed = typed ? "retype" : { right: "accept", wrong: "reject" }[verdict];
    for (const button of all(".verdicts button", this.item)) {
      button.setAttribute("aria-pressed", button.dataset.do === pressed);
    }
  }

  showContext() {
    const [before, after] = this.sides.map((side) => side.map(finalText).join(" "));
    this.item.querySelector(".before").textContent = before;
    this.item.querySelector(".after").textContent = after;
  }

  // With no verdict, the row is again as the page came. Words that were picked lose their row.
  decide(verdict, typed) {
    const isKept = this.count ? typed : verdict;
    const { index, count } = this;
    const state = { paragraph: this.said.parentElement.id, index, count, verdict, typed };
    store(`${this.set.dataset.key}/${this.item.id}`, isKept && state);
    if (isKept || !this.count) {
      this.show({ verdict, typed });
      if (!this.item.isConnected) listOf(this).append(this.item);
    } else {
      for (const each of this.picked) each.hidden = false;
      for (const each of [this.item, this.place]) each.remove();
    }
    for (const each of [...this.sides.flat(), this.place]) rowOf.get(each)?.showContext();
    showProgress(this.set);
  }

  // The punctuation around the words stays outside the box, and is kept.
  retype(beside, done) {
    const [, opening, closing] = this.cells.old.match(/^([^\p{L}\p{N}]*).*?([^\p{L}\p{N}\p{M}]*)$/u);
    const bare = (text) => {
      const rest = text.startsWith(opening) ? text.slice(opening.length) : text;
      return rest.endsWith(closing) ? rest.slice(0, rest.length - closing.length) : rest;
    };
    const value = bare(this.typed ?? this.cells.new);
    const box = Object.assign(document.createElement("input"), { className: "typing", value });
    box.maxLength = 200;
    box.setAttribute("aria-label", `The words for “${this.cells.old}”`);
    const close = (isTaken, isByKey) => {
      box.onblur = null;
      box.remove();
      const words = box.value.trim().replace(/\s+/g, " ");
      const text = opening + bare(words) + closing;
      if (isTaken && words && text === this.cells.old) this.decide("wrong");
      else if (isTaken && words) this.decide("right", text === this.cells.new ? undefined : text);
      else if (this.count && !this.typed) this.decide();
      if (isByKey) done(isTaken);
    };
    box.onblur = () => document.hasFocus() && close(box.value !== value, false);
    box.onkeydown = (event) => {
      event.stopPropagation();
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      close(event.key === "Enter", true);
    };
    beside.after(box);
    box.focus();
    box.setSelectionRange(0, value.replace(/['’]s$/, "").length);
  }

  // Its line of the saved file. A suggestion has one only if it has a verdict.
  line() {
    const cells = { ...this.cells, verdict: this.verdict, new: this.typed ?? this.cells.new };
    if (!cells.id) {
      if (!this.verdict || !cells.old) return "";
      const [before, after] = this.sides.map((side) => side.map(oldText).join(" "));
      cells.context = `${before} [${cells.old}] ${after}`;
    }
    if (this.typed || !cells.id) Object.assign(cells, { probability: "", reason: settings.typed });
    const texts = settings.columns.map((name) => (cells[name] ?? "").replace(/^'*[=+\-@]/, "'$&"));
    return `${texts.map((t) => (t.includes('"') ? `"${t.replaceAll('"', '""')}"` : t)).join("\t")}\n`;
  }
}

const rowsOf = (set) => all(".edit", set).map((item) => rowOf.get(item));
const listOf = (row) => row.set.querySelector(`.list[data-kind=${row.kind}] ol`);

let canStore = true;
function store(key, state) {
  try {
    if (state) localStorage.setItem(key, JSON.stringify(state));
    else localStorage.removeItem(key);
  } catch {
    canStore = false;
  }
}

function stored(set) {
  try {
    const own = Object.entries(localStorage).filter(([key]) => key.startsWith(set.dataset.key));
    return own.map(([, state]) => JSON.parse(state));
  } catch {
    canStore = false;
    return [];
  }
}

// Tab stops at one row of a list: the last that had the focus, or else the first.
function showProgress(set) {
  for (const list of all(".list", set)) {
    const items = all(".edit:not([hidden])", list);
    list.hidden = !items.length;
    const tab = set.querySelector(`.toolbar [data-kind=${list.dataset.kind}]`);
    Object.assign(tab, { hidden: list.hidden }).lastChild.textContent = items.length;
    if (items.length && items.every((each) => each.tabIndex)) items[0].tabIndex = 0;
  }
  const rows = rowsOf(set);
  const judged = rows.filter((row) => row.verdict).length;
  const warning = canStore ? "" : ". This browser cannot keep them, so save before you leave";
  const progress = rows.length ? `${judged} of ${rows.length} have a verdict` : "Nothing was changed";
  set.querySelector(".progress").textContent = progress + warning;
}

function openReview(set) {
  set.isOpen = true;
  const rows = all(".said:has([data-cells])", set).flatMap((said) =>
    placesOf(said).flatMap((place, index) => (place.dataset.cells ? [new Row(said, index)] : [])),
  );
  const rank = ({ kind, cells }) => (kind === "suggestion" ? -1 : 1) * cells.probability;
  for (const row of rows.sort((one, other) => rank(one) - rank(other))) listOf(row).append(row.item);
  for (const { paragraph, index, count, verdict, typed } of stored(set)) {
    const said = document.getElementById(paragraph)?.querySelector(".said");
    if (!set.contains(said)) continue;
    const row = count ? new Row(said, index, count) : rowOf.get(placesOf(said)[index]);
    row.show({ verdict, typed });
    if (count) listOf(row).append(row.item);
  }
  for (const row of rowsOf(set)) row.showContext();
}

function save(set) {
  const lines = [`\ufeff${settings.columns.join("\t")}\n`, ...rowsOf(set).map((row) => row.line())];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/tab-separated-values" }));
  link.download = set.querySelector(".save").dataset.name;
  link.click();
}
