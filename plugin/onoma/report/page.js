"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filter = document.getElementById("filter");
const namesOnly = document.getElementById("names-only");
const player = document.getElementById("player");
const clips = JSON.parse(document.getElementById("clips").textContent);
const plainLetters = JSON.parse(filter.dataset.plain);

// The same form as the names in data-name: no case, no accents, no possessive ending.
function fold(text) {
  const letters = [...text.toLowerCase()].map((letter) => plainLetters[letter] ?? letter);
  return letters.join("").normalize("NFKD").replace(/\p{M}/gu, "").replace(/'s$/, "");
}

function applyFilter() {
  const wanted = filter.value.split(/[\s-]+/).map(fold).filter(Boolean);
  const filtering = wanted.length > 0;
  const hasAll = (...nodes) => {
    const text = fold(nodes.map((node) => node.textContent).join(" "));
    return wanted.every((part) => text.includes(part));
  };
  const set = document.querySelector(".set:not([hidden])");
  if (!set) return;
  const chosenNames = new Set();
  let total = 0;
  for (const story of all(".story", set)) {
    let count = 0;
    for (const paragraph of all(".paragraph:not(.heading)", story)) {
      // Only the OOV words of a name are marked, so its other words are sought around them.
      const marks = all("[data-name]", paragraph);
      const isWanted = filtering && hasAll(paragraph.querySelector(".after"));
      const chosen = marks.filter((mark) => {
        const matches = wanted.some((part) => fold(mark.dataset.name).includes(part));
        return mark.classList.toggle("chosen", isWanted && matches);
      });
      for (const mark of chosen) chosenNames.add(mark.dataset.name);
      paragraph.hidden = filtering ? !chosen.length : namesOnly.checked && !marks.length;
      count += Math.min(chosen.length, 1);
    }
    story.hidden = filtering && !count;
    if (filtering || story.dataset.filtered) story.open = filtering;
    story.dataset.filtered = filtering ? "yes" : "";
    total += count;
  }
  for (const dot of all(".map a", set)) {
    dot.classList.toggle("faded", targetOf(dot.getAttribute("href")).hidden);
  }
  for (const row of all("tr[data-name]", set)) {
    row.hidden = filtering && !chosenNames.has(row.dataset.name);
  }
  for (const row of all(".changes tbody tr", set)) row.hidden = !hasAll(...all(".old, .new", row));
  const found = `${total} ${total === 1 ? "paragraph" : "paragraphs"}`;
  document.getElementById("found").textContent = filtering ? found : "";
}

function targetOf(hash) {
  try {
    return document.getElementById(decodeURIComponent(hash.slice(1)));
  } catch {
    return null; // a mistyped address
  }
}

// The address names a set, its map, its table of changes, a transcript or a paragraph.
function followAddress() {
  const target = targetOf(location.hash) ?? all(".set").at(-1);
  const set = target?.closest(".set");
  if (!set) return;
  for (const each of all(".set")) each.hidden = each !== set;
  for (const tab of all("nav a")) tab.setAttribute("aria-current", targetOf(tab.hash) === set);
  applyFilter();
  if (target.closest("[hidden]")) {
    [filter.value, namesOnly.checked] = ["", false];
    applyFilter();
  }
  target.closest(".story")?.setAttribute("open", "");
  if (target !== set) target.scrollIntoView({ block: "start" });
}

// Name the reader's place in the address, for Back and for copying.
function stayAt(node) {
  history.replaceState(null, "", `#${encodeURIComponent(node.id).replaceAll("%2F", "/")}`);
}

function showStories() {
  document.querySelector(".set:not([hidden]) .stories")?.scrollIntoView({ block: "start" });
}

function stopMarking() {
  for (const mark of all(".playing")) mark.classList.remove("playing");
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("main a");
  const name = target.closest("tr[data-name] button");
  const mark = target.closest("[data-clip]");
  const closed = target.closest(".story:not([open])");
  if (link || closed) {
    stayAt(target.closest("[id]"));
  } else if (name) {
    filter.value = name.closest("tr").dataset.name;
    applyFilter();
    showStories();
  } else if (mark) {
    stopMarking();
    mark.classList.add("playing");
    player.src = `data:audio/mpeg;base64,${clips[mark.dataset.clip]}`;
    player.play().catch(() => {}); // a second click interrupts the first
  }
});
player.addEventListener("ended", stopMarking);
filter.addEventListener("input", applyFilter);
filter.addEventListener("keydown", ({ key }) => key === "Enter" && showStories());
namesOnly.addEventListener("change", applyFilter);
addEventListener("hashchange", followAddress);
followAddress();
