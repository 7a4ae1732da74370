// One episode's numbers, and small helpers for the scripts that follow this one in the page.

const DEGREE = Math.PI / 180;
const COLOURS = ["#4cc9f0", "#ffb84d", "#8ce99a", "#ff8fa3", "#b9a3ff", "#f4f1a0", "#63e6d0", "#e0a979"];
const TARGET_COLOUR = "#f06ee6"; // magenta, as on a flight director
const FONT = "system-ui, sans-serif";

const byId = (id) => document.getElementById(id);
const colour = (index) => COLOURS[index % COLOURS.length];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const modulo = (value, period) => ((value % period) + period) % period;
const wrap = (degrees) => modulo(degrees + 180, 360) - 180;

/** Children that are strings become text, never markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(fill) {
  const made = element("i", { className: "swatch" });
  made.style.background = fill;
  return made;
}

const NUMBER_FORMATS = [];

function fixed(value, digits = 0) {
  if (!Number.isFinite(value)) return "–";
  NUMBER_FORMATS[digits] ??= new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const text = NUMBER_FORMATS[digits].format(value);
  return /^-[0.]*$/.test(text) ? text.slice(1) : text.replace("-", "−");
}

function clock(seconds, digits = 0) {
  const rounded = Number(seconds.toFixed(digits));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size * 0.999);
}

/** A cleared context that draws in CSS pixels, sharply on any screen. */
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

function write(pen, text, x, y, { size = 11, fill = "#fff", align = "center", weight = 400 } = {}) {
  Object.assign(pen, { font: `${weight} ${size}px ${FONT}`, fillStyle: fill, textAlign: align });
  pen.fillText(text, x, y);
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function stroke(pen, points, style, width = 1) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle: style, lineWidth: width });
  pen.stroke();
}

function paint(pen, points, style) {
  trace(pen, points);
  pen.fillStyle = style;
  pen.fill();
}

/** What `packed` in pages.py made, as a Map from a column's name to one array for each aircraft. */
async function unpack({ steps, layout, data }) {
  const text = atob(data);
  const compressed = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const columns = new Map();
  let offset = 0;
  for (const [name, width, size] of layout) {
    const bytes = new Uint8Array(steps * width * size);
    for (let plane = 0; plane < size; plane++) {
      for (let i = plane; i < bytes.length; i += size) bytes[i] = planes[offset++];
    }
    const values = size === 8 ? new Float64Array(bytes.buffer) : new Float32Array(bytes.buffer);
    columns.set(name, Array.from({ length: width }, (_, who) => values.subarray(who * steps, (who + 1) * steps)));
  }
  return columns;
}

class Flight {
  constructor(metadata) {
    this.metadata = metadata;
    this.aircraft = metadata.aircraft.length;
    this.names = [...metadata.aircraft, ...metadata.agents.slice(this.aircraft)];
    this.columns = new Map();
    this.plans = []; // of a journey: {time, route, runways}, from that time on
    this.length = 0;
  }

  /** A column's values for one aircraft or agent; empty where it has none. */
  series(name, who = 0) {
    return this.columns.get(name)?.[who] ?? [];
  }

  get times() {
    return this.series("elapsed");
  }

  get start() {
    return this.times[0];
  }

  get end() {
    return this.times[this.length - 1];
  }

  append(columns, plans) {
    const routeOf = (plan) => JSON.stringify(plan?.route);
    for (const plan of plans) if (routeOf(plan) !== routeOf(this.plans.at(-1))) this.plans.push(plan);
    const first = this.length;
    for (const [name, arrays] of columns) {
      arrays.forEach((values, who) => values.forEach((value) => this.push(name, who, value)));
    }
    this.length = this.times.length;
    for (let step = first; step < this.length; step++) this.derive(step);
  }

  forget(steps) {
    for (const arrays of this.columns.values()) arrays.forEach((values) => values.splice(0, steps));
    this.length -= steps;
  }

  push(name, who, value) {
    if (!this.columns.has(name)) this.columns.set(name, []);
    (this.columns.get(name)[who] ??= []).push(value);
  }

  derive(step) {
    const places = [];
    for (let who = 0; who < this.aircraft; who++) {
      const read = (name) => this.series(name, who)[step];
      places.push(planetPosition(read("latitude"), read("longitude"), read("altitude")));
      ["x", "y", "z"].forEach((axis, index) => this.push(axis, who, places[who][index]));
      // The heading without its jump at north, and on the same turn as the first aircraft's.
      const before = this.series("course")[who ? step : step - 1];
      this.push("course", who, Number.isFinite(before) ? before + wrap(read("heading") - before) : read("heading"));
    }
    if (this.columns.has("goal_heading")) this.deriveGoals(step);
    if (this.plans.length) this.deriveProfile(step);
    if (this.aircraft < 2) return;
    places.forEach((place, who) => {
      const others = places.filter((_, other) => other !== who);
      this.push("separation", who, Math.min(...others.map((other) => length(minus(other, place)))));
    });
  }

  deriveGoals(step) {
    const read = (name, at = step) => this.series(name)[at];
    this.push("goal_mach", 0, (read("goal_airspeed") * read("mach")) / read("airspeed"));
    // On the turn of the course that was nearest when the goal was set.
    const same = read("goal_heading") === read("goal_heading", step - 1);
    this.push("goal_course", 0, same ? read("goal_course", step - 1) : read("course") + wrap(read("goal_heading") - read("course")));
  }

  deriveProfile(step) {
    const read = (name, at = step) => this.series(name)[at];
    const moved = step ? length(minus(onGround(this.position(0, step)), onGround(this.position(0, step - 1)))) : 0;
    this.push("distance", 0, (read("distance", step - 1) ?? 0) + moved);
    this.push("terrain", 0, read("altitude") - read("ground_height"));
  }

  planAt(time) {
    return this.plans.findLast((plan) => plan.time <= time) ?? this.plans[0];
  }

  /** The targets, with the goals of that moment in place of those that can change. */
  targetsAt(time) {
    const goals = ["altitude", "airspeed", "mach", "heading"].filter((name) => this.columns.has(`goal_${name}`));
    const step = this.stepAt(time);
    return { ...this.metadata.targets, ...Object.fromEntries(goals.map((name) => [name, this.series(`goal_${name}`)[step]])) };
  }

  /** The last step at or before `time`. */
  stepAt(time) {
    const times = this.times;
    let [low, high] = [0, this.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (times[middle] <= time) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  position(who, step) {
    return [this.series("x", who)[step], this.series("y", who)[step], this.series("z", who)[step]];
  }

  /** A function that reads one aircraft's columns at `time`, between steps. */
  reader(who, time) {
    const step = this.stepAt(time);
    const next = Math.min(step + 1, this.length - 1);
    const share = clamp((time - this.times[step]) / (this.times[next] - this.times[step]) || 0, 0, 1);
    return (name) => {
      const values = this.series(name, who);
      const change = values[next] - values[step];
      return values[step] + share * (name === "roll" || name === "heading" ? wrap(change) : change);
    };
  }
}
