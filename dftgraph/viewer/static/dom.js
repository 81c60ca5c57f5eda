// Making elements. Text only ever becomes text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

// Whether `content` differs from what `owner` last showed.
const shown = new WeakMap();
export function changed(owner, content) {
  const text = JSON.stringify(content);
  return shown.get(owner) !== text && shown.set(owner, text);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Numbers that change with every frame cannot be read, so these wait for `showReadings`.
const readings = new Map();
export const setReading = (element, text) => readings.set(element, text);

export function showReadings() {
  for (const [element, text] of readings) setText(element, text);
  readings.clear();
}

export const brief = (number, digits = 4) => String(Number(number.toPrecision(digits)));
