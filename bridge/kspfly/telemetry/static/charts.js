// Strip charts. Each pixel column shows its least and greatest value, so no spike is lost.

const MARGIN = { left: 50, right: 10, top: 6, bottom: 20 };
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];

class StripChart {
  /** `spec` is one of `chartsOf`. A tap or a drag calls `seek` with a time that the chart shows. */
  constructor(spec, seek) {
    this.spec = spec;
    this.canvas = element("canvas");
    this.cursor = element("div", { className: "cursor" });
    this.reading = element("output");
    this.keys = spec.lines.filter((line) => line.label).map((line) => ({ line, value: element("data") }));
    const keys = this.keys.map(({ line, value }) => element("span", { className: "key" }, swatch(line.colour), element("span", {}, line.label), value));
    this.goal = element("span", { className: "target" });
    const target = spec.target === undefined ? [] : [element("span", { className: "target" }, `target ${this.format(spec.target)}`)];
    if (spec.goal) target.push(this.goal);
    const caption = element("figcaption", {}, element("b", {}, spec.title), element("small", {}, ...target), this.reading);
    const plot = element("div", { className: "plot" }, this.canvas, this.cursor);
    this.figure = element("figure", {}, caption, element("small", { className: "keys" }, ...keys), plot);
    onDrag(this.canvas, ({ x }) => seek(clamp(this.from + (x - MARGIN.left) / this.perSecond, this.from, this.to), true));
  }

  format(value, digits = this.spec.digits, unit = this.spec.unit ?? "") {
    if (!Number.isFinite(value)) return "–";
    const { period, counts } = this.spec;
    return fixed(period ? modulo(Number(value.toFixed(digits)), period) : value, counts && Number.isInteger(value) ? 0 : digits) + unit;
  }

  show(time, from, to) {
    const { lines: [first], goal, digits, byPilot } = this.spec;
    const read = ({ flight, who, column }) => this.format(flight.reader(who, time)(column));
    if (goal) this.goal.textContent = `goal ${read(goal)}`;
    if (digits !== undefined) this.reading.value = read(first);
    if (byPilot) for (const { line, value } of this.keys) value.textContent = time > line.flight.end ? "–" : read(line);
    const key = [from, to, first.flight.length, this.canvas.clientWidth, this.canvas.clientHeight].join();
    if (key !== this.key) this.draw(from, to);
    this.key = key;
    this.cursor.style.left = `${MARGIN.left + (time - from) * this.perSecond}px`;
  }

  /** A line's [x, value] points: at most two for each pixel. Only the chosen aircraft's goes on once it is out. */
  thinned({ flight, who, column }, from, to, isChosen = true) {
    const [values, times] = [flight.series(column, who), flight.times];
    // A reset earns nothing, which would stretch the reward's axis down to zero.
    const first = Math.max(flight.stepAt(from), column.startsWith("reward") ? 1 : 0);
    const last = Math.min(flight.stepAt(to) + 1, flight.stepAt((!isChosen && flight.outSince[who]) || Infinity));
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
    Object.assign(this, { from, to, perSecond: (right - MARGIN.left) / (to - from) });
    const { period, least, lines } = this.spec;
    const paths = lines.map((line) => this.thinned(line, from, to, line.who === lines[0].who));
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
