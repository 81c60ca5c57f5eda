// The list of changes, each with its undo, and the redo.

import { $, changed, make, onSingleClick, redraw, setText, showInBox, textBox } from "./dom.js";
import { nodeLink } from "./inspector.js";
import { known, send, settled } from "./connection.js";

onSingleClick($("redo"), () => send("redo"));

let updates = []; // each shows in one box the value that runs

const numbersOf = ({ position, amplitude }) => ({ ...position, amplitude });

function heldEvent(held) {
  const fields = Object.entries(numbersOf(held)).map(([key, value]) => {
    const box = textBox(`${held.name} ${key}`, value, (text) => send("adjust", { handle: held.id, key, text }));
    updates.push((events) => showInBox(box, String(numbersOf(events[held.id])[key])));
    return make("label", {}, key, box);
  });
  return [make("b", {}, held.name), ...fields];
}

function row(change, ...parts) {
  const undo = onSingleClick(make("button", { className: "link" }, "undo"), () => send("undo", change));
  return make("li", {}, make("div", {}, ...parts), undo);
}

const remark = (text) => make("li", {}, make("small", {}, text));

function build({ study, values, off, gone, added }, events) {
  updates = [];
  const along = gone.filter((name) => !off.includes(name));
  const rows = [
    ...Object.entries(values).map(([name, text]) => row({ name }, `${name} = ${text}`)),
    ...off.map((name) => row({ name, lesion: true }, nodeLink(name), "is off")),
    ...(along.length ? [remark(`Off along with that: ${along.join(", ")}`)] : []),
    ...Object.entries(added).map(([name, to]) => row({ name }, nodeLink(name), `stimulates ${to.join(", ")}`)),
    ...events.map((held) => row({ name: held.id }, ...heldEvent(held))),
  ];
  if (!rows.length) rows.push(remark("None so far."));
  const before = Object.entries(study).map(([who, stated]) => `the ${who} sets ${stated.join(", ")}`);
  if (before.length) rows.unshift(remark(`Before your changes, ${before.join(", and ")}.`));
  redraw($("changes"), rows);
}

export function showChanges() {
  const { handles, redo, ...listed } = known.changes;
  const events = handles.filter(({ id }) => typeof id === "number");
  const boxes = events.map(({ name, position }) => [name, Object.keys(position)]);
  if (changed($("changes"), [listed, boxes])) build(listed, events);
  if (settled()) for (const update of updates) update(events);
  $("redo").hidden = redo === null;
  setText($("redo"), `redo ${redo}`);
}
