// One episode's numbers and events.

// These hold for a whole step, so nothing lies between two of their values.
const STEPWISE = /^(reward|detail_|obs_|goal_|crashed$)/;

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

const separation = (places, who) => Math.min(...places.map((place, other) => (other === who ? Infinity : length(minus(place, places[who])))));

class Flight {
  constructor(metadata) {
    this.metadata = metadata;
    RADIUS = metadata.planet.radius;
    this.aircraft = metadata.aircraft.length;
    this.names = [...metadata.aircraft, ...metadata.agents.slice(this.aircraft)];
    this.columns = new Map();
    this.plans = []; // of a journey: {time, route, runways}, from that time on
    this.models = []; // of each aircraft; null in the game
    this.events = []; // {time, kind, text, who}
    this.outSince = []; // for each of the names, the time at which it was lost
    this.result = null; // {outcome, seconds}, once it is over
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

  get lastStep() {
    return this.series("step").at(-1) ?? -1;
  }

  /** Steps that it has already are left out, since a stream that begins again repeats some. */
  append(columns, { plans, events, models }) {
    this.models = models;
    const [first, { lastStep }, since] = [this.length, this, this.end ?? -Infinity];
    const known = columns.get("step")[0].filter((step) => step <= lastStep).length;
    const routeOf = (plan) => JSON.stringify(plan?.route);
    for (const plan of plans) if (plan.time > since && routeOf(plan) !== routeOf(this.plans.at(-1))) this.plans.push(plan);
    for (const event of events.filter(({ time }) => time > since)) {
      this.events.push(event);
      if (event.who !== null && (event.kind === "kill" || event.kind === "crash")) this.outSince[event.who] ??= event.time;
    }
    for (const [name, arrays] of columns) {
      arrays.forEach((values, who) => {
        const held = this.held(name, who);
        for (let step = known; step < values.length; step++) held.push(values[step]);
      });
    }
    this.length = this.times.length;
    for (let step = first; step < this.length; step++) this.derive(step);
  }

  forget(steps) {
    for (const arrays of this.columns.values()) arrays.forEach((values) => values.splice(0, steps));
    this.length -= steps;
  }

  held(name, who) {
    if (!this.columns.has(name)) this.columns.set(name, []);
    return (this.columns.get(name)[who] ??= []);
  }

  push(name, who, value) {
    this.held(name, who).push(value);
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
    if (this.aircraft > 1) places.forEach((_, who) => this.push("separation", who, separation(places, who)));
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

  isOut(who, time) {
    return time >= this.outSince[who];
  }

  /** False for an agent that sat the episode out. */
  takesPart(who) {
    return this.series("step")[0] > 0 || this.series("alive", who)[0] !== 0;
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

  /** The steps on either side of `time`, and how far it is from the one to the other. */
  between(time) {
    const step = this.stepAt(time);
    const next = Math.min(step + 1, this.length - 1);
    const seconds = this.times[next] - this.times[step];
    return { step, next, share: seconds ? clamp((time - this.times[step]) / seconds, 0, 1) : 0 };
  }

  /** A function that reads one aircraft's columns at `time`. Every view and chart reads through it. */
  reader(who, time) {
    const { step, next, share } = this.between(time);
    return (name) => {
      if (name === "separation" && who < this.aircraft) return separation(series(this.aircraft, (one) => ["x", "y", "z"].map(this.reader(one, time))), who);
      const values = this.series(name, who);
      if (!share || STEPWISE.test(name)) return values[step];
      const change = values[next] - values[step];
      if (name === "roll") return wrap(values[step] + share * wrap(change));
      return values[step] + share * (name === "heading" ? wrap(change) : change);
    };
  }
}
