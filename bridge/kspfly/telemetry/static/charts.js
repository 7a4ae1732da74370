// Strip charts. Each pixel column shows its least and greatest value, so no spike is lost.

const MARGIN = { left: 50, right: 10, top: 6, bottom: 20 };
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];

const UNCHARTED = [MARKS, "detail_shot"]; // the board shows these

// `least` is the smallest range drawn, so that a steady flight looks steady.
const QUANTITIES = {
  altitude: { title: "Altitude", unit: " m", digits: 0, least: 20 },
  mach: { title: "Mach", digits: 3, least: 0.02 },
  airspeed: { title: "Airspeed", unit: " m/s", digits: 1, least: 5 },
  heading: { title: "Heading", unit: "°", digits: 1, least: 4, column: "course", period: 360 },
  roll: { title: "Roll", unit: "°", digits: 1, least: 4 },
  vertical_speed: { title: "Vertical speed", unit: " m/s", digits: 1, least: 2 },
  angle_of_attack: { title: "Angle of attack", unit: "°", digits: 1, least: 2 },
  separation: { title: "Nearest aircraft", unit: " m", digits: 1, least: 10 },
};

/** What to chart. `traces` are {flight, who, colour}, with the one in focus first. */
function chartsOf(traces) {
  const { flight, who } = traces[0];
  const { targets, reward_weights: weights } = flight.metadata;
  const quantity = (name, title = name) => {
    const { column = name, ...look } = { title, digits: 2, least: 0.01, ...QUANTITIES[name] };
    const goal = flight.columns.has(`goal_${column}`) && { flight, who: 0, column: `goal_${column}` };
    return { ...look, goal, target: goal ? undefined : targets[name], lines: traces.map((one) => ({ ...one, column })) };
  };
  const parts = (columns, labelOf) => columns.map((column, i) => ({ flight, who, column, colour: colour(i), label: labelOf(column) }));
  const terms = parts(Object.keys(weights).map((term) => `reward_${term}`), (column) => column.slice("reward_".length));
  const reward = quantity("reward", "Reward");
  if (traces.length === 1) reward.lines = [{ ...reward.lines[0], colour: "#ffffff" }, ...terms];
  const prefixed = (prefix) => [...flight.columns.keys()]
    .filter((name) => name.startsWith(prefix) && !UNCHARTED.includes(name))
    .map((name) => quantity(name, name.slice(prefix.length).replaceAll("_", " ")));
  const details = prefixed("detail_");
  if (!flight.aircraft) return [reward, ...details, ...prefixed("obs_")];
  const speed = "mach" in targets ? "mach" : "airspeed";
  const last = flight.aircraft > 1 ? "separation" : "angle_of_attack";
  const names = new Set(["altitude", speed, "heading", "roll", ...(details.length && !flight.metadata.board ? [] : ["vertical_speed"]), last, ...Object.keys(targets)]);
  if (flight.metadata.board) names.delete("heading"); // they turn all the time
  const controls = parts(["throttle", "stick_pitch", "stick_roll", "stick_yaw"], (column) => column.replace("stick_", ""));
  return [...[...names].map((name) => quantity(name)), ...details, { title: "Controls", least: 0.2, lines: controls }, reward];
}

class StripChart {
  constructor(spec, seek) {
    this.spec = spec;
    this.canvas = element("canvas");
    this.cursor = element("div", { className: "cursor" });
    this.reading = element("output");
    const keys = spec.lines.filter((line) => line.label).map((line) => element("span", {}, swatch(line.colour), line.label));
    this.goal = element("span", { className: "target" });
    const target = spec.target === undefined ? [] : [element("span", { className: "target" }, `target ${this.format(spec.target)}`)];
    if (spec.goal) target.push(this.goal);
    const caption = element("figcaption", {}, element("b", {}, spec.title), element("small", {}, ...target, ...keys), this.reading);
    this.figure = element("figure", {}, caption, element("div", { className: "plot" }, this.canvas, this.cursor));
    this.canvas.onpointerdown = this.canvas.onpointermove = (event) => {
      if (event.buttons) seek(this.from + (event.offsetX - MARGIN.left) / this.perSecond);
    };
  }

  format(value, digits = this.spec.digits, unit = this.spec.unit ?? "") {
    const { period } = this.spec;
    return fixed(period ? modulo(Number(value.toFixed(digits)), period) : value, digits) + unit;
  }

  show(time, from, to) {
    const [first] = this.spec.lines;
    const key = [from, to, first.flight.length, this.canvas.clientWidth, this.canvas.clientHeight].join();
    if (key !== this.key) this.draw(from, to);
    this.key = key;
    this.cursor.style.left = `${MARGIN.left + (time - from) * this.perSecond}px`;
    const value = first.flight.series(first.column, first.who)[first.flight.stepAt(time)];
    const { goal } = this.spec;
    if (goal) this.goal.textContent = `goal ${this.format(goal.flight.series(goal.column)[goal.flight.stepAt(time)])}`;
    if (this.spec.digits !== undefined) this.reading.value = Number.isFinite(value) ? this.format(value) : "–";
  }

  /** A line's [x, value] points: at most two for each pixel. */
  thinned({ flight, who, column }, from, to) {
    const [values, times] = [flight.series(column, who), flight.times];
    // A reset earns nothing, which would stretch the reward's axis down to zero.
    const first = Math.max(flight.stepAt(from), column.startsWith("reward") ? 1 : 0);
    const last = Math.min(flight.stepAt(to) + 1, flight.length - 1);
    const stride = Math.max(1, Math.floor((last - first) / ((times[last] - times[first]) * this.perSecond)) || 1);
    const points = [];
    for (let start = first; start <= last; start += stride) {
      let [least, most] = [start, start];
      for (let i = start; i < start + stride && i <= last; i++) {
        if (values[i] < values[least]) least = i;
        if (values[i] > values[most]) most = i;
      }
      for (const i of least < most ? [least, most] : [most, least]) {
        if (Number.isFinite(values[i])) points.push([MARGIN.left + (times[i] - from) * this.perSecond, values[i]]);
      }
    }
    return points;
  }

  draw(from, to) {
    const { pen, width, height } = surface(this.canvas);
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    Object.assign(this, { from, perSecond: (right - MARGIN.left) / (to - from) });
    const { period, least, lines } = this.spec;
    const paths = lines.map((line) => this.thinned(line, from, to));
    const goal = this.spec.goal ? this.thinned(this.spec.goal, from, to) : [];
    const values = [...paths, goal].flat().map(([, value]) => value);
    let { target } = this.spec;
    if (period && values.length) target = values[0] + wrap(target - values[0]);
    if (Number.isFinite(target) || !values.length) values.push(target || 0);
    const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
    const [middle, range] = [(low + high) / 2, Math.max(high - low, least) * 1.15];
    const yOf = (value) => (MARGIN.top + bottom) / 2 - ((value - middle) / range) * (bottom - MARGIN.top);

    const finest = (range * 20) / Math.max(bottom - MARGIN.top, 20);
    const step = period && finest > 20 ? 45 * 2 ** Math.max(0, Math.ceil(Math.log2(finest / 45))) : roundStep(finest);
    for (let index = 0; index < 40; index++) {
      const mark = (Math.ceil((middle - range / 2) / step) + index) * step;
      if (mark > middle + range / 2) break;
      stroke(pen, [[MARGIN.left, yOf(mark)], [right, yOf(mark)]], "#222d3d");
      const text = this.format(mark, clamp(-Math.floor(Math.log10(step)), 0, 6), "");
      write(pen, text, MARGIN.left - 6, yOf(mark), { size: 10, fill: DIM, align: "right" });
    }
    const interval = TIME_STEPS.find((seconds) => seconds * this.perSecond > 56) ?? roundStep(56 / this.perSecond);
    for (let mark = Math.ceil(from / interval) * interval; interval > 0 && mark <= to; mark += interval) {
      const x = MARGIN.left + (mark - from) * this.perSecond;
      stroke(pen, [[x, MARGIN.top], [x, bottom]], "#1b2432");
      write(pen, clock(mark), Math.min(x, width - 20), bottom + 11, { size: 10, fill: DIM });
    }
    pen.beginPath();
    pen.rect(MARGIN.left, 0, right - MARGIN.left, height);
    pen.clip();
    for (let i = lines.length - 1; i >= 0; i--) {
      stroke(pen, paths[i].map(([x, value]) => [x, yOf(value)]), lines[i].colour, i ? 1.1 : 1.5);
    }
    pen.setLineDash([5, 4]);
    stroke(pen, [[MARGIN.left, yOf(target)], [right, yOf(target)]], TARGET_COLOUR, 1.2);
    stroke(pen, goal.map(([x, value]) => [x, yOf(value)]), TARGET_COLOUR, 1.2);
  }
}
