// Curves and heat maps on a canvas.

import { brief } from "./dom.js";

const MARGIN = { left: 34, right: 8, top: 6, bottom: 17 };
const BAR = 30; // room for a heat map's color scale
const GREY = "#66717e";

function palette(...stops) {
  const colors = new Uint8ClampedArray(256 * 4).map((_, index) => {
    const place = ((index >> 2) / 255) * (stops.length - 1);
    const low = Math.min(Math.floor(place), stops.length - 2);
    const [a = 255, b = 255] = [stops[low][index & 3], stops[low + 1][index & 3]];
    return a + (b - a) * (place - low);
  });
  return new Uint32Array(colors.buffer);
}
// Blue is below zero, which is a field's threshold, and warm is above it.
const COLORS = palette([24, 52, 112], [120, 166, 214], [252, 252, 250], [247, 148, 56], [160, 16, 36]);

function roundUp(value) {
  if (value <= 0) return 0;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 1.5, 2, 3, 5, 7.5, 10].find((factor) => factor * unit >= value * 0.9999);
}

// The lowest and highest of the finite values.
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (value < low && value > -Infinity) low = value;
    if (value > high && value < Infinity) high = value;
  }
  return [low, high];
}

// Limits that grow at once but shrink only when far too wide, so that the axes stand still.
export class Limits {
  constructor(low = 0, high = 0) {
    this.least = [low, high];
    this.reach = [0, 0];
  }

  fit(lowest, highest) {
    const [low, high] = [Math.min(lowest, this.least[0]), Math.max(highest, this.least[1])];
    this.reach = [-low, high].map((needed, side) => {
      const old = this.reach[side];
      return needed > old || needed * 4 < old ? roundUp(needed) : old;
    });
    return [-this.reach[0] || 0, this.reach[1] || (this.reach[0] ? 0 : 1)];
  }
}

export const axisOf = (dim) => ({
  name: dim.name,
  title: dim.unit ? `${dim.name} (${dim.unit})` : dim.name,
  first: dim.start,
  last: dim.start + dim.spacing * (dim.sites - 1),
  pad: dim.spacing / 2,
});

export const fractionOf = (axis, value) => (value - axis.first + axis.pad) / (axis.last - axis.first + 2 * axis.pad);
export const valueAt = (axis, fraction) => axis.first - axis.pad + fraction * (axis.last - axis.first + 2 * axis.pad);

export class Chart {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.size = { width: 0, height: 0 };
    new ResizeObserver(([{ contentRect }]) => {
      this.size = contentRect;
      this.redraw?.();
    }).observe(canvas);
  }

  begin(x, y, bar = 0) {
    const { canvas, pen } = this;
    const { width, height } = this.size;
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const { left, top } = MARGIN;
    const [right, bottom] = [width - MARGIN.right - bar, height - MARGIN.bottom];
    Object.assign(this, { x, y, box: { left, top, right, bottom, width: right - left, height: bottom - top } });

    Object.assign(pen, { font: "11px Helvetica, Arial, sans-serif", fillStyle: GREY, textBaseline: "middle" });
    const ends = [brief(x.first), brief(x.last)];
    const crowded = pen.measureText(`${ends[0]}  ${x.title}  ${ends[1]}`).width > right - left;
    this.write(x.title, (left + right) / 2, bottom + 10, "center");
    if (!crowded) this.write(ends[0], left, bottom + 10, "left");
    if (!crowded) this.write(ends[1], right, bottom + 10, "right");
    this.write(brief(y.first), left - 4, bottom - 3, "right");
    this.write(brief(y.last), left - 4, top + 3, "right");
    pen.save();
    pen.translate(y.name ? left - 10 : 7, (top + bottom) / 2);
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "center";
    pen.fillText(y.title, 0, 0, bottom - top - 22);
    pen.restore();
    return this.box;
  }

  write(text, x, y, align) {
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y, align === "right" ? x : this.size.width);
  }

  stroke(color, width, dashes, trace) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: color, lineWidth: width, lineJoin: "round" });
    pen.setLineDash(dashes);
    pen.beginPath();
    trace();
    pen.stroke();
  }

  // `lines` are {values, color, width, filled}. `mark` is a place on the x axis.
  curves(lines, x, [low, high], { title = "", threshold = false, mark } = {}) {
    this.redraw = () => this.curves(lines, x, [low, high], { title, threshold, mark });
    const { pen } = this;
    const box = this.begin(x, { title, first: low, last: high, pad: 0 });
    const level = (value) => box.bottom - ((value - low) / (high - low)) * box.height;
    const zero = level(0);
    if (zero > box.top + 14 && zero < box.bottom - 14) this.write("0", box.left - 4, zero, "right");
    this.stroke("#d5dae0", 1, [], () => pen.rect(box.left, box.top, box.width, box.height));
    for (const { values, color, width = 1.8, filled } of lines) {
      const across = (index) => box.left + ((index + 0.5) / values.length) * box.width;
      if (filled) {
        pen.fillStyle = "#fbc48f";
        pen.beginPath();
        pen.moveTo(across(0), zero);
        values.forEach((value, index) => pen.lineTo(across(index), value > 0 ? level(value) : zero));
        pen.lineTo(across(values.length - 1), zero);
        pen.fill();
      }
      this.stroke(color, width, [], () => {
        if (values.length === 1) pen.moveTo(box.left, level(values[0])), pen.lineTo(box.right, level(values[0]));
        values.forEach((value, index) => {
          const joined = Number.isFinite(values[index - 1]); // a gap where there is no value
          pen[joined ? "lineTo" : "moveTo"](across(index), level(value));
        });
      });
    }
    if (threshold) this.stroke("#c2410c", 1, [4, 3], () => (pen.moveTo(box.left, zero), pen.lineTo(box.right, zero)));
    if (mark !== undefined) {
      const across = box.left + fractionOf(x, mark) * box.width;
      this.stroke(GREY, 1, [2, 2], () => (pen.moveTo(across, box.top), pen.lineTo(across, box.bottom)));
    }
  }

  // Each side of zero has its own half of the colors, so white always means zero.
  map({ values, shape: [rows, columns] }, x, y, [low, high]) {
    this.redraw = () => this.map({ values, shape: [rows, columns] }, x, y, [low, high]);
    const { pen } = this;
    const box = this.begin(x, y, BAR);
    const [below, above] = [low ? -127 / low : 0, high ? 127 / high : 0];
    const color = (value) => COLORS[(128 + value * (value < 0 ? below : above)) | 0];
    this.blit("image", columns, rows, [box.left, box.top, box.width, box.height], (pixels) => {
      for (let row = 0; row < rows; row++) {
        const [from, to] = [row * columns, (rows - 1 - row) * columns];
        for (let column = 0; column < columns; column++) pixels[to + column] = color(values[from + column]);
      }
    });
    this.stroke("#d5dae0", 1, [], () => pen.rect(box.left, box.top, box.width, box.height));
    this.blit("scale", 1, 64, [box.right + 4, box.top, 5, box.height], (pixels) =>
      pixels.forEach((_, index) => (pixels[index] = color(high + ((low - high) * index) / 63))),
    );
    const zero = box.top + (high / (high - low)) * box.height;
    pen.textAlign = "left";
    pen.fillText(brief(high), box.right + 12, box.top + 3, BAR - 4);
    pen.fillText(brief(low), box.right + 12, box.bottom - 3, BAR - 4);
    if (zero > box.top + 14 && zero < box.bottom - 14) pen.fillText("0", box.right + 12, zero);
  }

  blit(key, width, height, place, paint) {
    if (this[key]?.image.width !== width || this[key].image.height !== height) {
      this[key] = { image: new ImageData(width, height), canvas: new OffscreenCanvas(width, height) };
    }
    const { image, canvas } = this[key];
    paint(new Uint32Array(image.data.buffer));
    canvas.getContext("2d").putImageData(image, 0, 0);
    this.pen.imageSmoothingEnabled = width > place[2] || height > place[3];
    this.pen.drawImage(canvas, ...place);
  }

  // The position under the pointer, by dimension.
  positionOf({ clientX, clientY }) {
    const { box, x, y } = this;
    const origin = this.canvas.getBoundingClientRect();
    const position = {};
    if (x?.name) position[x.name] = valueAt(x, (clientX - origin.left - box.left) / box.width);
    if (y?.name) position[y.name] = valueAt(y, (box.bottom - clientY + origin.top) / box.height);
    return position;
  }
}
