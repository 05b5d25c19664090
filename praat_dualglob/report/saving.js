// Taking things from the page: figures as SVG files that need no style sheet, and the methods.

const SVG = "http://www.w3.org/2000/svg";
const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin", "stroke-linecap", "opacity"];
const LETTERING = ["font-family", "font-size", "font-weight", "text-anchor"];

function standingAlone(svg) {
  const copy = svg.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  svg.querySelectorAll("*").forEach((element, n) => {
    const style = getComputedStyle(element);
    for (const name of element.matches("text") ? [...PAINT, ...LETTERING] : PAINT) {
      copies[n].setAttribute(name, style.getPropertyValue(name));
    }
    // Few programs keep a line's width under a stretch, so the points themselves are moved.
    if (element.points && element.transform.baseVal.numberOfItems) {
      const matrix = element.transform.baseVal.consolidate().matrix;
      const moved = [...element.points].map((point) => point.matrixTransform(matrix));
      copies[n].setAttribute("points", moved.map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" "));
      copies[n].removeAttribute("transform");
    }
  });
  for (const link of copy.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  return copy;
}

function barChart(table) {
  const rows = [...table.tBodies[0].rows].map((row) => [row.cells[0].textContent, 100 * row.dataset.share]);
  const [left, width, rowHeight] = [92, 300, 18];
  const most = Math.max(...rows.map(([, percent]) => percent));
  const step = [1, 2, 5, 10].find((each) => most / each <= 6) ?? 20;
  const reach = step * Math.ceil(most / step);
  const foot = 10 + rows.length * rowHeight;
  const chart = make("svg", "", { viewBox: `0 0 ${left + width + 20} ${foot + 42}`, "font-family": "sans-serif", "font-size": 12 }, SVG);
  const add = (tag, attributes, text = "") => chart.append(make(tag, text, attributes, SVG));
  rows.forEach(([name, percent], n) => {
    add("text", { x: left - 6, y: 22 + n * rowHeight, "text-anchor": "end" }, name);
    add("rect", { x: left, y: 12 + n * rowHeight, width: (width * percent) / reach, height: 12, fill: "#555" });
  });
  add("path", { d: `M${left} 8V${foot}h${width}`, fill: "none", stroke: "black" });
  for (let percent = 0; percent <= reach; percent += step) {
    const x = left + (width * percent) / reach;
    add("path", { d: `M${x} ${foot}v4`, stroke: "black" });
    add("text", { x, y: foot + 17, "text-anchor": "middle" }, percent);
  }
  add("text", { x: left + width / 2, y: foot + 35, "text-anchor": "middle" }, "Share of APs (%)");
  const title = table.tHead.rows[0].cells[0].textContent;
  add("text", { transform: `translate(13 ${foot / 2}) rotate(-90)`, "text-anchor": "middle" }, title);
  return chart;
}

for (const button of document.querySelectorAll(".save")) {
  button.addEventListener("click", () => {
    const figure = button.closest("figure");
    const drawn = figure.querySelector("svg");
    const svg = drawn ? standingAlone(drawn) : barChart(figure.querySelector("table"));
    const [, , width, height] = svg.getAttribute("viewBox").split(" ");
    svg.prepend(make("rect", "", { width, height, fill: "white" }, SVG));
    svg.setAttribute("width", 2 * width);
    svg.setAttribute("height", 2 * height);
    const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
    make("a", "", { href: URL.createObjectURL(file), download: `${button.dataset.name}.svg` }).click();
  });
}

byId("copy").addEventListener("click", () => {
  getSelection().selectAllChildren(byId("methods-text"));
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Selected: now copy it";
});
