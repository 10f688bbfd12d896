"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function centre(row) {
  const pane = row?.closest(".pane");
  if (!pane) return;
  const offset = row.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTop += offset - pane.clientHeight / 2;
}

function cyclesOf(word) {
  return Number(word.lastChild.querySelector(":not([hidden])")?.textContent.replaceAll(",", "") ?? 0);
}

// A line stands for all its words, and a word for all its bars.
function select(clicked, within = document) {
  all(".chosen, .related").forEach((each) => each.classList.remove("chosen", "related"));
  const word = document.getElementById(`a${clicked.dataset.address}`);
  const line = document.getElementById((word ?? clicked).dataset.line);
  const words = line ? all(`#assembly [data-line="${line.id}"]`) : [word].filter(Boolean);
  line?.classList.add("chosen");
  for (const each of words) {
    const mark = each === word || !word ? "chosen" : "related";
    const { address } = each.dataset;
    all(`:not(a)[data-address="${address}"]`, within).forEach((twin) => twin.classList.add(mark));
  }
  const [costliest] = words.sort((one, other) => cyclesOf(other) - cyclesOf(one));
  for (const row of [line, word ?? costliest]) if (row !== clicked) centre(row);
}

document.addEventListener("click", (event) => {
  const clicked = event.target.closest("[data-address], [data-line]");
  if (!clicked) return;
  event.preventDefault();
  select(clicked);
});

const entry = document.getElementById("entry");
function showEntry() {
  all("[data-entry]").forEach((each) => (each.hidden = each.dataset.entry !== (entry?.value ?? "0")));
  const costliest = document.querySelector("[data-entry]:not([hidden]) .by-line a");
  if (costliest) select(costliest, document.querySelector("aside"));
}
entry?.addEventListener("change", showEntry);
showEntry();

for (const button of all("nav button")) {
  button.addEventListener("click", () => {
    all(`section.${button.dataset.part}`).find((each) => each.offsetParent)?.scrollIntoView();
  });
}

for (const section of all("main > [data-entry]")) {
  const scrollers = all(".scroller", section);
  section.querySelector(".zoom")?.addEventListener("input", (event) => {
    const [first] = scrollers;
    const middle = (first.scrollLeft + first.clientWidth / 2) / first.scrollWidth;
    section.style.setProperty("--zoom", 2 ** event.target.value);
    first.scrollLeft = middle * first.scrollWidth - first.clientWidth / 2;
  });
  for (const scroller of scrollers) {
    scroller.addEventListener("scroll", () => {
      scrollers.forEach((other) => (other.scrollLeft = scroller.scrollLeft));
    });
  }
}

document.getElementById("enlarge").addEventListener("click", (event) => {
  event.target.ariaPressed = document.body.classList.toggle("enlarged");
});
