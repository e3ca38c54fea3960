
// Finding one's way: the filter, the address, the keys and the clips.
const filter = document.getElementById("filter");
const player = document.getElementById("player");
const shownSet = () => document.querySelector(".set:not([hidden])");

// Without case, accents, punctuation or possessive endings.
function wordsOf(text) {
  const letters = [...text.toLowerCase()].map((letter) => settings.plain[letter] ?? letter);
  const plain = letters.join("").normalize("NFKD").replace(/\p{M}|'s\b/gu, "");
  return plain.match(/[\p{L}\p{N}]+/gu) ?? [];
}

// A paragraph matches if it has every word typed, among its old, new and missed words. A row or a
// name matches if it has one of them in such a paragraph. A word that the set lacks is a beginning.
function applyFilter() {
  const set = shownSet();
  const typed = wordsOf(filter.value);
  const wordsAt = (place) => wordsOf(`${place.textContent} ${place.dataset.names ?? ""}`);
  const places = new Map(typed.length ? all(".said > span", set).map((p) => [p, wordsAt(p)]) : []);
  const known = new Set([...places.values()].flat());
  const tests = typed.map((t) => (word) => (known.has(t) ? word === t : word.startsWith(t)));
  const has = (place, test) => places.get(place).some(test);
  for (const each of all(".chosen", set)) each.classList.remove("chosen");
  for (const paragraph of all(".paragraph", set)) {
    const own = typed.length ? all(".said > span", paragraph) : [];
    paragraph.hidden = !tests.every((test) => own.some((place) => has(place, test)));
    for (const place of paragraph.hidden ? [] : own) {
      place.classList.toggle("chosen", tests.some((test) => has(place, test)));
    }
  }
  for (const story of all(".story", set)) {
    story.hidden = typed.length > 0 && !story.querySelector(".paragraph:not([hidden])");
    if (typed.length || story.dataset.filtered) story.open = typed.length > 0;
    story.dataset.filtered = typed.length ? "yes" : "";
  }
  for (const dot of all(".map a", set)) {
    dot.classList.toggle("faded", targetOf(dot.getAttribute("href")).hidden);
  }
  const chosen = all(".chosen", set);
  const names = new Set(chosen.flatMap((p) => (p.className === "chosen" ? [] : places.get(p))));
  for (const name of all(".names button", set)) {
    const isChosen = wordsOf(name.textContent).every((word) => names.has(word));
    name.closest("tr").hidden = typed.length > 0 && !isChosen;
  }
  const rows = rowsOf(set);
  for (const row of rows) row.item.hidden = typed.length > 0 && !row.place.matches(".chosen");
  showProgress(set);
  const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const found = [
    counted(rows.filter((row) => !row.item.hidden).length, "row"),
    counted(all(".paragraph:not([hidden])", set).length, "paragraph"),
  ];
  document.getElementById("found").textContent = typed.length ? found.join(", ") : "";
  history.replaceState({ ...history.state, filter: filter.value }, "");
}

function addressOf(node) {
  return `#${encodeURIComponent(node.id).replaceAll("%2F", "/")}`;
}

function targetOf(hash) {
  try {
    return document.getElementById(decodeURIComponent(hash.slice(1)));
  } catch {
    return null; // a mistyped address
  }
}

// The address names a set or any part of one. Each step of the history has its own filter.
function followAddress() {
  const set = targetOf(location.hash.split("/")[0])?.closest(".set") ?? all(".set").at(-1);
  if (!set.isOpen) openReview(set);
  const target = targetOf(location.hash);
  for (const each of all(".set")) each.hidden = each !== set;
  for (const tab of all("nav a")) tab.setAttribute("aria-current", targetOf(tab.hash) === set);
  filter.value = history.state?.filter ?? filter.value;
  applyFilter();
  if (!set.contains(target) || target === set) return;
  if (target.closest("[hidden]")) {
    filter.value = "";
    applyFilter();
  }
  target.closest(".story")?.setAttribute("open", "");
  const focused = target.matches(".paragraph") ? target.querySelector(".said") : target;
  focused.focus({ preventScroll: true });
  target.scrollIntoView({ block: focused.matches(".said, .edit") ? "center" : "start" });
}

// Leave `from` for `to`, so that Back returns to it.
function go(from, to, state) {
  history.replaceState(history.state, "", addressOf(from));
  history.pushState({ filter: filter.value, ...state }, "", addressOf(to));
  followAddress();
}

function play(button) {
  all(".playing").forEach((each) => each.classList.remove("playing"));
  if (!button?.dataset.clip) return;
  button.classList.add("playing");
  player.src = `data:audio/mpeg;base64,${clips[button.dataset.clip]}`;
  player.play().catch(() => {}); // a second press interrupts the first
}

function step(row, by) {
  const items = all(".edit:not([hidden])", row.set);
  const item = items[items.indexOf(row.item) + by];
  (item ?? row.item).focus();
  if (item && row.set.querySelector(".autoplay:checked")) play(item.querySelector(".play"));
}

// The cursor of a paragraph is one place, or with Shift a run of words that have no row.
function moveCursor(said, place, extend) {
  const places = all(":scope > span:not([hidden])", said);
  const ends = [places.indexOf(extend && said.anchor), places.indexOf(place)];
  const run = places.slice(Math.min(...ends), Math.max(...ends) + 1);
  const isRun = ends[0] >= 0 && run.length <= 12 && !run.some((each) => rowOf.has(each));
  Object.assign(said, { anchor: isRun ? said.anchor : place, head: place });
  for (const each of said.children) {
    each.classList.toggle("cursor", isRun ? run.includes(each) : each === place);
  }
}

function retypeCursor(said) {
  const run = all(".cursor:not([hidden])", said);
  if (!run[0]?.textContent.trim()) return;
  const row = rowOf.get(run[0]) ?? new Row(said, placesOf(said).indexOf(run[0]), run.length);
  row.retype(row.place, () => {
    moveCursor(said, row.place.isConnected ? row.place : run[0]);
    said.focus();
  });
}

function judge(row, verdict) {
  if (verdict) step(row, 1);
  else if (row.count) step(row, -1);
  row.decide(verdict, verdict === "right" && row.count ? row.typed : undefined);
}

const ACTIONS = {
  next: (row) => step(row, 1),
  previous: (row) => step(row, -1),
  accept: (row) => judge(row, "right"),
  reject: (row) => judge(row, "wrong"),
  undo: (row) => judge(row),
  retype: (row) => row.retype(row.item.querySelector(".shown"), (isTaken) => step(row, +isTaken)),
  play: (row, button) => play(row ? row.item.querySelector(".play") : button),
  save: () => save(shownSet()),
  show: (row) => {
    moveCursor(row.said, row.place);
    go(row.item, row.said.parentElement, { isVisit: true });
  },
  jump: (_, { dataset }) => {
    const item = shownSet().querySelector(`.list[data-kind=${dataset.kind}] .edit:not([hidden])`);
    item.closest(".lists").scrollTop = item.closest(".list").offsetTop;
    item.focus();
  },
  choose: (_, button) => {
    const set = shownSet();
    go(button.closest("[id]"), set.querySelector(".review"), { filter: button.textContent });
  },
};
const KEYS = {
  arrowdown: "next", arrowup: "previous", a: "accept", r: "reject", e: "retype", enter: "retype",
  u: "undo", " ": "play", t: "show", s: "save",
};

document.addEventListener("keydown", (event) => {
  const { key, shiftKey } = event;
  const target = event.target.closest(".edit, .said");
  if (!target || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = ACTIONS[KEYS[key.toLowerCase()]];
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (action && (target.matches(".edit") || action === ACTIONS.save)) {
    action(rowOf.get(target));
  } else if (target.matches(".said") && by) {
    const places = all(":scope > span:not([hidden])", target);
    const at = places.indexOf(target.head) + (target.matches(":dir(rtl)") ? -by : by);
    moveCursor(target, places.at(at % places.length), shiftKey);
  } else if (target.matches(".said") && action === ACTIONS.retype) {
    retypeCursor(target);
  } else if (key === "Escape" && history.state?.isVisit) {
    history.back();
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const button = target.closest("[data-do]");
  const place = target.closest(".said > span");
  if (button) {
    event.preventDefault();
    ACTIONS[button.dataset.do](rowOf.get(target.closest(".edit")), button);
  } else if (place && (event.shiftKey || getSelection().isCollapsed)) {
    moveCursor(place.parentElement, place, event.shiftKey);
    retypeCursor(place.parentElement);
  } else if (target.closest("main a, .story:not([open])")) {
    history.replaceState(history.state, "", addressOf(target.closest("[id]")));
  }
});

document.addEventListener("focusin", ({ target }) => {
  const item = target.closest(".edit");
  for (const each of item ? all("[tabindex='0']", item.parentElement) : []) each.tabIndex = -1;
  if (item) item.tabIndex = 0;
});
player.addEventListener("ended", () => play(null));
filter.addEventListener("input", applyFilter);
filter.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  shownSet().querySelector(".edit:not([hidden]), .story[open] .paragraph:not([hidden]) .said")?.focus();
});
addEventListener("popstate", followAddress);
followAddress();
