// The script within the SVG file of `sonde export flamegraph`. It is embedded as it stands, so that
// a Sonde built without npm has it too. It reads names from the document, and never makes markup.
const LABELED_PERCENT = 1.5;

const tabs = [...document.querySelectorAll(".tab")];
const graphs = [...document.querySelectorAll(".graph")];
const input = document.querySelector("input");

/** Those of the graph that is shown. A frame comes before its callees. */
let frames = [];

function readFrame(element) {
  const begin = Number(element.dataset.begin);
  return {
    element,
    begin,
    end: begin + Number(element.dataset.total),
    y: Number(element.getAttribute("y")),
    name: element.querySelector("text").textContent.toLowerCase(),
  };
}

function zoom(target) {
  for (const { element, begin, end, y } of frames) {
    const left = Math.max(begin, target.begin);
    const right = Math.min(end, target.end);
    element.classList.toggle("hidden", right <= left);
    if (right <= left) continue;
    const scale = 100 / (target.end - target.begin);
    element.setAttribute("x", `${(left - target.begin) * scale}%`);
    element.setAttribute("width", `${(right - left) * scale}%`);
    element.classList.toggle("narrow", (right - left) * scale < LABELED_PERCENT);
    element.classList.toggle("above", y < target.y);
  }
}

function search() {
  const wanted = input.value.toLowerCase();
  let matched = 0;
  let countedUntil = 0;
  for (const { element, begin, end, name } of frames) {
    const matches = wanted !== "" && element !== frames[0].element && name.includes(wanted);
    element.classList.toggle("match", matches);
    if (!matches || begin < countedUntil) continue;
    matched += end - begin;
    countedUntil = end;
  }
  const percent = matched && (100 * matched) / frames[0].end;
  const share = `${percent.toFixed(1)}%`;
  const untimed = document.querySelector(".graph:not(.hidden)[data-untimed]");
  document.getElementById("matched").textContent =
    wanted && `Matched ${untimed ? share : `${(matched / 1e9).toFixed(3)} s (${share})`}`;
}

function show(chosen) {
  for (const [index, graph] of graphs.entries()) {
    graph.classList.toggle("hidden", index !== chosen);
    tabs[index].classList.toggle("chosen", index === chosen);
  }
  frames = [...graphs[chosen].querySelectorAll(".frame")].map(readFrame);
  search();
}

function activate({ target }) {
  const frame = target.closest(".frame");
  if (frame) zoom(readFrame(frame));
  else if (tabs.includes(target)) show(tabs.indexOf(target));
}

document.addEventListener("click", activate);
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") activate(event);
  if (event.key === "Escape") zoom(frames[0]);
});
input.addEventListener("input", search);
document.getElementById("finder").classList.remove("hidden");
show(0);
