// All the views of one flight at one moment, beside those of other pilots on the same flight.

class Cockpit {
  constructor() {
    Object.assign(this, { focus: 0, from: 0, dragging: false });
    const redraw = () => this.redraw();
    this.player = new Player((time, dragging) => {
      this.dragging = dragging;
      redraw();
    });
    this.events = new EventList(({ time, who }) => {
      this.player.pause();
      this.player.seek(time);
      if (who !== null) this.focusOn(who);
    });
    this.board = new BoardView(byId("board"), redraw);
    this.views = [new ChaseView(byId("chase"), redraw), new TrackView(byId("track"), redraw)];
    byId("span").onchange = redraw;
    byId("lines").onchange = () => this.focusOn(this.focus);
    new ResizeObserver(redraw).observe(document.body);
  }

  /** In a comparison, `pilots` are {flight, colour, label, choose}, with the one of `flight` among them. */
  load(flight, pilots = []) {
    const { board, live, planet } = flight.metadata;
    RADIUS = planet.radius;
    const own = pilots.find((pilot) => pilot.flight === flight);
    const others = pilots.filter((pilot) => pilot !== own);
    const colourOf = (who) => sideColour(board, flight.names[who]) ?? (own && flight.names.length === 1 ? own.colour : colour(who));
    Object.assign(this, { flight, colourOf, pilots: others.length ? [own, ...others] : [] });
    byId("cockpit").hidden = false;
    byId("cockpit").className = [board && "board", flight.aircraft && "aircraft", others.length && "compared"].filter(Boolean).join(" ");
    byId("stage").hidden = !flight.aircraft && !board;
    byId("journey").hidden = !flight.plans.length;
    byId("aircraft-picker").hidden = flight.names.length < 2;
    byId("made-up").hidden = live || planet.name !== "Kerbin";
    byId("lines-picker").hidden = !others.length || flight.names.length < 2;
    if (board) fillLegend(byId("legend"), board);
    this.beside = board ? others.map((pilot) => this.boardOf(pilot)) : [];
    byId("beside").replaceChildren(...this.beside.map(({ figure }) => figure));
    this.offerAircraft();
    this.player.load([flight, ...others.map((pilot) => pilot.flight)]);
    this.events.load(flight);
    showResult(flight);
    this.focusOn(this.focus < flight.names.length && flight.takesPart(this.focus) ? this.focus : 0);
  }

  clear() {
    this.flight = null;
    this.player.load([]);
    byId("cockpit").hidden = true;
  }

  boardOf({ flight, colour, label, choose }) {
    const canvas = element("canvas", { role: "img", ariaLabel: `The game of ${label} from above` });
    const caption = element("figcaption", {}, element("button", { onclick: choose }, swatch(colour), label), headline(flight.metadata, flight.result));
    const figure = element("figure", {}, caption, element("div", { className: "plot" }, canvas));
    return { flight, figure, view: new BoardView(canvas, () => this.redraw()) };
  }

  /** The buttons stay while the names do, so that one of them can keep the focus. */
  offerAircraft() {
    const { flight, colourOf } = this;
    const models = new Set(flight.models).size > 1 ? flight.models : [];
    const key = JSON.stringify(flight.names.map((name, who) => [name, models[who], colourOf(who), flight.takesPart(who)]));
    if (key === this.offered) return;
    this.offered = key;
    this.buttons = flight.names.map((name, who) =>
      element("button", { hidden: !flight.takesPart(who), onclick: () => this.focusOn(who) }, swatch(colourOf(who)), name, element("small", {}, models[who] ?? "")));
    byId("aircraft-picker").replaceChildren(...this.buttons);
  }

  focusOn(focus) {
    const { flight, colourOf, pilots } = this;
    this.focus = focus;
    this.buttons.forEach((button, who) => (button.ariaPressed = who === focus));
    const order = [focus, ...flight.names.keys()].filter((who, index) => (!index || who !== focus) && flight.takesPart(who));
    const byPilot = pilots.length && (byId("lines-picker").hidden || byId("lines").value === "pilots");
    const traces = byPilot ? pilots.map((pilot) => ({ ...pilot, who: focus })) : order.map((who) => ({ flight, who, colour: colourOf(who) }));
    for (const chart of this.charts ?? []) chart.figure.remove();
    this.charts = chartsOf(traces).map((spec) => new StripChart(spec, (time, dragging) => this.player.seek(time, dragging)));
    byId("charts").append(...this.charts.map((chart) => chart.figure));
    this.redraw();
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      if (this.flight) this.draw();
    });
  }

  /** The charts' window moves only when the time leaves it, and never under a drag. */
  window() {
    const { time, start, end } = this.player;
    const span = Math.min(Number(byId("span").value) || Infinity, Math.max(end - start, 1));
    const left = !this.dragging && (time < this.from || time > this.from + span);
    this.from = Math.max(start, Math.min(left ? time - span / 2 : this.from, end - span));
    return [this.from, this.from + span];
  }

  draw() {
    const { flight, colourOf, player } = this;
    const time = Math.min(player.time, flight.end);
    this.events.show(time);
    this.buttons.forEach((button, who) => button.classList.toggle("out", flight.isOut(who, time)));
    if (flight.metadata.board) this.board.draw(flight, time, this.focus, colourOf);
    for (const other of this.beside) other.view.draw(other.flight, player.time, this.focus, colourOf);
    if (flight.aircraft) {
      const focus = Math.min(this.focus, flight.aircraft - 1);
      for (const view of this.views) view.draw(flight, time, focus, colourOf);
      drawDisplay(byId("display"), flight.reader(focus, time), flight.targetsAt(time), flight.isOut(focus, time));
    }
    if (flight.plans.length) drawJourney(flight, time, colourOf(0));
    const [from, to] = this.window();
    for (const chart of this.charts) chart.show(player.time, from, to);
    byId("clock").value = clock(player.time, 1);
  }
}

function describe(metadata) {
  const { task, policy, purpose, backend, live, aircraft_model: model } = metadata;
  const against = [...new Set(Object.values(metadata.sides))].filter((pilot) => pilot !== (policy || "agents"));
  const pilots = [policy && `flown by ${policy}`, ...against.map((pilot) => `against ${pilot}`)].filter(Boolean).join(" ");
  return [task, pilots, purpose, model, live ? backend.toUpperCase() : "simulator"].filter(Boolean).join(" · ");
}
