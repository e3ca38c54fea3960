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
  const matches = (node) => wanted.some((part) => fold(node.dataset.name).includes(part));
  const filtering = wanted.length > 0;
  const set = document.querySelector(".set:not([hidden])");
  if (!set) return;
  let total = 0;
  for (const story of all(".story", set)) {
    let count = 0;
    for (const paragraph of all(".paragraph:not(.heading)", story)) {
      const marks = all("[data-name]", paragraph);
      const chosen = marks.filter((mark) => mark.classList.toggle("chosen", matches(mark))).length;
      paragraph.hidden = filtering ? !chosen : namesOnly.checked && !marks.length;
      count += chosen;
    }
    story.hidden = filtering && !count;
    if (filtering || story.dataset.filtered) story.open = filtering;
    story.dataset.filtered = filtering ? "yes" : "";
    set.querySelector(`.map a[href="#${story.id}"]`)?.classList.toggle("faded", story.hidden);
    total += count;
  }
  for (const row of all("tr[data-name]", set)) row.hidden = filtering && !matches(row);
  const places = `${total} ${total === 1 ? "place" : "places"}`;
  document.getElementById("found").textContent = filtering ? places : "";
}

function showStories() {
  document.querySelector(".set:not([hidden]) .stories")?.scrollIntoView({ block: "start" });
}

function stopMarking() {
  for (const mark of all(".playing")) mark.classList.remove("playing");
}

document.addEventListener("click", ({ target }) => {
  const tab = target.closest("nav button");
  const name = target.closest("tr[data-name] button");
  const mark = target.closest("[data-clip]");
  const dot = target.closest(".map a");
  if (tab) {
    for (const each of all("nav button")) each.setAttribute("aria-pressed", each === tab);
    for (const set of all(".set")) set.hidden = set.id !== tab.value;
    applyFilter();
  } else if (name) {
    filter.value = name.closest("tr").dataset.name;
    applyFilter();
    showStories();
  } else if (mark) {
    stopMarking();
    mark.classList.add("playing");
    player.src = `data:audio/mpeg;base64,${clips[mark.dataset.clip]}`;
    player.play().catch(() => {}); // a second click interrupts the first
  } else if (dot) {
    const story = document.querySelector(dot.getAttribute("href"));
    if (story.hidden) {
      filter.value = "";
      applyFilter();
    }
    story.open = true;
  }
});
player.addEventListener("ended", stopMarking);
filter.addEventListener("input", applyFilter);
filter.addEventListener("keydown", ({ key }) => key === "Enter" && showStories());
namesOnly.addEventListener("change", applyFilter);
applyFilter();
