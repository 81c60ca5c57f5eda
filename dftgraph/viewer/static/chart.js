// Curves and heat maps on a canvas.

import { brief, changed } from "./dom.js";

const MARGIN = { left: 34, right: 8, top: 6, bottom: 17 };
const BAR = 30; // room for a heat map's color scale
const STEPS_BEFORE_SHRINKING = 400; // steps
const ROOM_FOR_NAMES = 240; // the pixels along an axis from which the study's names are written on it
const GREY = "#66717e";
const INK = "#111820";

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

// Each side of zero has its own half of the colors, so white always means zero.
export function colorScale(low, high) {
  const [below, above] = [low ? -127 / low : 0, high ? 127 / high : 0];
  return (value) => COLORS[(128 + value * (value < 0 ? below : above)) | 0];
}

export const cssColor = (pixel) => `rgb(${new Uint8Array(Uint32Array.of(pixel).buffer).subarray(0, 3)})`;

// At most `count` points: of each block, the one farthest from the last, so that spikes remain.
function thinned(values, count) {
  if (values.length <= count || count < 1) return values;
  const points = new Float32Array(count).fill(NaN);
  values.forEach((value, index) => {
    const block = Math.floor((index * count) / values.length);
    const last = points[block - 1] || 0;
    if (Number.isNaN(points[block]) || Math.abs(value - last) > Math.abs(points[block] - last)) points[block] = value;
  });
  return points;
}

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

// Limits that grow at once but shrink only when long too wide, so that the axes stand still.
export class Limits {
  constructor(low = 0, high = 0) {
    this.least = [low, high];
    this.reach = [0, 0];
    this.used = [0, 0]; // the step at which each side last needed half of its room
  }

  fit(lowest, highest, step) {
    const [low, high] = [Math.min(1.02 * lowest, this.least[0]), Math.max(1.02 * highest, this.least[1])];
    this.reach = [-low, high].map((needed, side) => {
      const old = this.reach[side];
      if (needed * 2 > old) this.used[side] = step;
      const idle = step - this.used[side];
      return needed > old || idle > STEPS_BEFORE_SHRINKING || idle < 0 ? roundUp(needed) : old;
    });
    return [-this.reach[0] || 0, this.reach[1] || (this.reach[0] ? 0 : 1)];
  }
}

// `namedPlaces` are the places along it that the study has a name for, each as [place, name].
export const axisOf = (dim, namedPlaces) => ({
  namedPlaces,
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

  // Clear the plot. Text is slow to draw, so the axes are labelled only when they change.
  begin(x, y, scale) {
    const { canvas, pen } = this;
    const { width, height } = this.size;
    if (changed(this, [x, y, scale, width, height, devicePixelRatio])) {
      const { left, top } = MARGIN;
      const [right, bottom] = [width - MARGIN.right - (scale ? BAR : 0), height - MARGIN.bottom];
      Object.assign(this, { x, y, box: { left, top, right, bottom, width: right - left, height: bottom - top } });
      [canvas.width, canvas.height] = [width, height].map((length) => Math.round(length * devicePixelRatio));
      pen.scale(devicePixelRatio, devicePixelRatio);
      Object.assign(pen, { font: "11px Helvetica, Arial, sans-serif", fillStyle: GREY, textBaseline: "middle" });
      this.label(scale);
    }
    const { box } = this;
    pen.clearRect(box.left - 2, box.top - 2, box.width + 4, box.height + 4);
    this.stroke("#d5dae0", 1, [], () => pen.rect(box.left - 0.5, box.top - 0.5, box.width + 1, box.height + 1));
    return box;
  }

  label(scale) {
    const { pen, x, y } = this;
    const { left, top, right, bottom, width, height } = this.box;
    const write = (text, across, down, align, room) => {
      pen.textAlign = align;
      pen.fillText(text, across, down, room);
    };
    const ticks = (low, high, across, align, zero) => {
      write(brief(high), across, top + 3, align, 27);
      write(brief(low), across, bottom - 3, align, 27);
      const down = (high / (high - low)) * height;
      if (zero && low < 0 && down > 14 && down < height - 14) write("0", across, top + down, align);
    };
    const ends = [brief(x.first), brief(x.last)];
    write(x.title, left + width / 2, bottom + 10, "center");
    if (pen.measureText(`${ends[0]}  ${x.title}  ${ends[1]}`).width < width) {
      write(ends[0], left, bottom + 10, "left");
      write(ends[1], right, bottom + 10, "right");
    }
    ticks(y.first, y.last, left - 4, "right", !scale);
    if (scale) {
      const [low, high] = scale;
      const color = colorScale(low, high);
      ticks(low, high, right + 12, "left", true);
      this.blit(1, 64, [right + 4, top, 5, height], (pixels) =>
        pixels.forEach((_, index) => (pixels[index] = color(high + ((low - high) * index) / 63))),
      );
    }
    pen.save();
    pen.rotate(-Math.PI / 2);
    write(y.title, -top - height / 2, scale ? left - 12 : 7, "center", height - (scale ? 22 : 0));
    pen.restore();
  }

  stroke(color, width, dashes, trace) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: color, lineWidth: width, lineJoin: "bevel" });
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
    const aboveZero = new Path2D();
    aboveZero.rect(box.left, box.top, box.width, zero - box.top);
    for (const { values, color, width = 1.8, filled } of lines) {
      const points = thinned(values, Math.ceil(box.width));
      const across = (index) => box.left + ((index + 0.5) / points.length) * box.width;
      if (filled && points.some((value) => value > 0)) {
        pen.fillStyle = "#fbc48f";
        pen.beginPath();
        pen.moveTo(across(0), zero);
        points.forEach((value, index) => pen.lineTo(across(index), level(value)));
        pen.lineTo(across(points.length - 1), zero);
        pen.save();
        pen.clip(aboveZero);
        pen.fill();
        pen.restore();
      }
      this.stroke(color, width, [], () => {
        if (points.length === 1) pen.rect(box.left, level(points[0]), box.width, 0);
        points.forEach((value, index) => {
          const joined = Number.isFinite(points[index - 1]); // a gap where there is no value
          pen[joined ? "lineTo" : "moveTo"](across(index), level(value));
        });
      });
    }
    if (threshold) this.stroke("#c2410c", 1, [4, 3], () => (pen.moveTo(box.left, zero), pen.lineTo(box.right, zero)));
    if (mark !== undefined) {
      const across = box.left + fractionOf(x, mark) * box.width;
      this.stroke(GREY, 1, [2, 2], () => (pen.moveTo(across, box.top), pen.lineTo(across, box.bottom)));
    }
    this.nameLandmarks();
  }

  // Inside the plot, along its top and its left side. A name that would run into the last is left out.
  nameLandmarks() {
    const { pen, box, x, y } = this;
    const write = (text, across, down, textAlign) => {
      Object.assign(pen, { textAlign, fillStyle: INK, strokeStyle: "#fffc", lineWidth: 3 });
      pen.strokeText(text, across, down);
      pen.fillText(text, across, down);
    };
    const spaced = (axis, length, room) => {
      let end = 0;
      return (length < ROOM_FOR_NAMES ? [] : (axis.namedPlaces ?? [])).flatMap(([place, name]) => {
        const half = room(`“${name}”`) / 2;
        const at = Math.min(Math.max(fractionOf(axis, place) * length, half), length - half);
        if (at - half < end) return [];
        end = at + half;
        return [[at, `“${name}”`]];
      });
    };
    pen.save();
    pen.setLineDash([]);
    for (const [at, text] of spaced(x, box.width, (text) => pen.measureText(text).width)) write(text, box.left + at, box.top + 8, "center");
    for (const [at, text] of spaced(y, box.height, () => 11)) write(text, box.left + 3, box.bottom - at, "left");
    pen.restore();
  }

  map(array, x, y, limits) {
    this.redraw = () => this.map(array, x, y, limits);
    const { values, shape: [rows, columns] } = array;
    const box = this.begin(x, y, limits);
    const color = colorScale(...limits);
    this.blit(columns, rows, [box.left, box.top, box.width, box.height], (pixels) => {
      for (let row = 0; row < rows; row++) {
        const [from, to] = [row * columns, (rows - 1 - row) * columns];
        for (let column = 0; column < columns; column++) pixels[to + column] = color(values[from + column]);
      }
    });
    this.nameLandmarks();
  }

  blit(width, height, place, paint) {
    if (this.image?.width !== width || this.image.height !== height) {
      [this.image, this.spare] = [new ImageData(width, height), new OffscreenCanvas(width, height)];
    }
    paint(new Uint32Array(this.image.data.buffer));
    this.spare.getContext("2d").putImageData(this.image, 0, 0);
    this.pen.imageSmoothingEnabled = false;
    this.pen.drawImage(this.spare, ...place);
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
