// What stands beside the diagram: the panels of a model's package, and the maps of a study's paradigm.

import { colorScale, cssColor, extent, Limits } from "./chart.js";
import { $, brief, changed, make, makeSvg, setText } from "./dom.js";
import { known } from "./connection.js";
import { titledTile } from "./tiles.js";

const KEY_COLORS = 16;
const MAX_UPRIGHT_LETTERS = 16; // in the names of all columns together; more are turned on their side

class Panel {
  constructor({ title, size }) {
    this.picture = makeSvg("svg", { viewBox: `0 0 ${size.join(" ")}` });
    this.element = titledTile(title, this.picture);
  }

  draw(shapes) {
    if (changed(this, shapes)) this.picture.replaceChildren(...shapes.map((shape) => makeSvg(...shape)));
  }
}

// A table in which every row and column has its name, and each cell the color of its value.
class LabelledMap {
  constructor({ title, axes, rows, columns, marks, marked }) {
    const cell = (row, column) => {
      const element = make("td");
      element.onpointerenter = () => (element.title = `${axes[0]} ${row}, ${axes[1]} ${column}: ${element.dataset.value}`);
      return element;
    };
    const cells = rows.map((row) => columns.map((column) => cell(row, column)));
    const heading = (scope, name) => make("th", { scope }, make("span", {}, name));
    const table = make(
      "table",
      { className: columns.join("").length > MAX_UPRIGHT_LETTERS ? "turned" : "" },
      make("tr", {}, make("td"), ...columns.map((name) => heading("col", name))),
      ...rows.map((name, index) => make("tr", {}, heading("row", name), ...cells[index])),
    );
    Object.assign(this, { title, cells: cells.flat(), limits: new Limits() });
    Object.assign(this, { low: make("output"), bar: make("i"), high: make("output") });
    for (const index of marks) this.cells[index].className = "marked";
    const legend = make("span", {}, `↓ ${axes[0]}, → ${axes[1]}`, marked ? `, □ ${marked}` : null);
    const key = make("div", { className: "key" }, legend, this.low, this.bar, this.high);
    this.element = titledTile(title, make("div", { className: "table" }, table), key);
    this.element.classList.add("map");
    this.element.style.setProperty("--columns", columns.length);
  }

  draw({ values }) {
    const [low, high] = this.limits.fit(...extent(values), known.status.step);
    const color = colorScale(low, high);
    const rescaled = changed(this, [low, high]);
    this.cells.forEach((cell, index) => {
      const defined = Number.isFinite(values[index]);
      const text = defined ? brief(values[index], 2) : "undefined";
      if (!rescaled && cell.dataset.value === text) return;
      cell.dataset.value = text;
      cell.style.backgroundColor = defined ? cssColor(color(values[index])) : "";
    });
    if (!rescaled) return;
    const stops = Array.from({ length: KEY_COLORS + 1 }, (_, index) => low + ((high - low) * index) / KEY_COLORS);
    this.bar.style.background = `linear-gradient(to right, ${stops.map((value) => cssColor(color(value)))})`;
    setText(this.low, brief(low));
    setText(this.high, brief(high));
  }
}

let [panels, maps] = [[], []];

// The tiles stay while their content changes, so that an enlarged one stays enlarged.
export function showPanels(arrays) {
  const offered = known.panels ?? [];
  if (changed($("panels"), [offered.map(({ title, size }) => [title, size]), known.maps])) {
    panels = offered.map((panel) => new Panel(panel));
    maps = (known.maps ?? []).map((map) => new LabelledMap(map));
    $("panels").replaceChildren(...[...panels, ...maps].map(({ element }) => element));
  }
  panels.forEach((panel, index) => panel.draw(offered[index].shapes));
  for (const map of maps) if (arrays.has(`map ${map.title}`)) map.draw(arrays.get(`map ${map.title}`));
}
