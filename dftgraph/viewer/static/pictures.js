// The architecture diagram, and the panels that a model's package draws.

import { $, changed, make } from "./dom.js";
import { nodeLink } from "./inspector.js";
import { known, select, view } from "./link.js";

const SVG = "http://www.w3.org/2000/svg";
let parts = []; // [element, the nodes that it stands for]

export function showDiagram({ svg, elements, problem }) {
  parts = [];
  if (problem) return $("diagram").replaceChildren(problem);
  const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  for (const [id, names] of Object.entries(elements)) {
    const element = picture.querySelector(`#${CSS.escape(id)}`);
    if (!element) continue;
    element.classList.add("part");
    element.onclick = () => select(names[0]);
    parts.push([element, names]);
    for (const line of element.querySelectorAll("path[fill=none]")) {
      const wide = line.parentNode.appendChild(line.cloneNode()); // easier to hit
      wide.classList.add("reach");
    }
  }
  $("diagram").replaceChildren(picture);
  changed($("siblings"), undefined);
}

// One box or arrow may stand for several nodes, which are then offered as well.
export function markSelected() {
  if (!changed($("siblings"), [view.selected])) return;
  const chosen = parts.filter(([, names]) => names.includes(view.selected));
  for (const [element, names] of parts) element.classList.toggle("selected", names.includes(view.selected));
  const others = new Set(chosen.flatMap(([, names]) => names).filter((name) => name !== view.selected));
  $("siblings").replaceChildren(...(others.size ? ["Drawn with:"] : []), ...[...others].map((name) => nodeLink(name)));
}

function shape([tag, attributes, text]) {
  const element = document.createElementNS(SVG, tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

export function showPanels() {
  if (!changed($("panels"), known.panels)) return;
  const sections = (known.panels ?? []).map(({ title, size, shapes }) => {
    const picture = shape(["svg", { viewBox: `0 0 ${size.join(" ")}` }, ""]);
    picture.append(...shapes.map(shape));
    return make("section", {}, make("h2", {}, title), picture);
  });
  $("panels").replaceChildren(...sections);
}
