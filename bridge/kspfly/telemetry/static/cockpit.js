// All the views of one flight at one moment. The report and the live page differ only in who
// moves the clock.

class Cockpit {
  constructor(seek = () => {}) {
    this.seek = seek;
    this.focus = 0;
    this.time = 0;
    const redraw = () => this.redraw();
    this.views = [new ChaseView(byId("chase"), redraw), new TrackView(byId("track"), redraw)];
    byId("span").onchange = redraw;
    new ResizeObserver(redraw).observe(byId("cockpit"));
  }

  /** `others` are {flight, colour} from further logs, drawn in the charts for comparison. */
  load(flight, colourOf = colour, others = []) {
    const { board } = flight.metadata;
    Object.assign(this, { flight, others, colourOf: (who) => sideColour(board, flight.names[who]) ?? colourOf(who) });
    byId("cockpit").hidden = false;
    byId("views").hidden = !flight.aircraft && !board;
    byId("journey").hidden = !flight.plans.length;
    byId("made-up").hidden = flight.metadata.backend !== "sim";
    byId("cockpit").className = [board && "board", flight.aircraft && "aircraft"].filter(Boolean).join(" ");
    this.focusOn(this.focus < flight.names.length ? this.focus : 0);
  }

  clear() {
    this.flight = null;
    byId("cockpit").hidden = true;
  }

  focusOn(focus) {
    const { flight, colourOf } = this;
    this.focus = focus;
    const buttons = flight.names.map((name, who) =>
      element("button", { ariaPressed: who === focus, onclick: () => this.focusOn(who) }, swatch(colourOf(who)), name));
    const compared = this.others.map((other) => element("span", {}, swatch(other.colour), other.label));
    byId("aircraft-picker").replaceChildren(...buttons, ...compared);
    const order = [focus, ...series(flight.names.length, (who) => who).filter((who) => who !== focus)];
    const traces = [
      ...order.map((who) => ({ flight, who, colour: colourOf(who) })),
      ...this.others.map((other) => ({ flight: other.flight, who: focus, colour: other.colour })),
    ];
    this.charts = chartsOf(traces).map((spec) => new StripChart(spec, this.seek));
    byId("charts").replaceChildren(...this.charts.map((chart) => chart.figure));
    this.redraw();
  }

  show(time) {
    this.time = time;
    this.redraw();
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      if (this.flight) this.draw();
    });
  }

  draw() {
    const { flight } = this;
    const time = clamp(this.time, flight.start, flight.end);
    if (flight.metadata.board) drawBoard(byId("board"), flight, time, this.colourOf);
    if (flight.aircraft) {
      const focus = Math.min(this.focus, flight.aircraft - 1);
      for (const view of this.views) view.draw(flight, time, focus, this.colourOf);
      drawDisplay(byId("display"), flight.reader(focus, time), flight.targetsAt(time));
    }
    if (flight.plans.length) drawJourney(flight, time, this.colourOf(0));
    const span = Number(byId("span").value) || Math.max(flight.end - flight.start, 1);
    const from = Math.max(flight.start, Math.min(time - span / 2, flight.end - span));
    for (const chart of this.charts) chart.show(time, from, from + span);
    byId("clock").value = clock(time, 1);
  }
}

function describe(metadata) {
  const where = metadata.backend === "sim" ? "simulator" : metadata.backend.toUpperCase();
  return [metadata.task, metadata.policy && `flown by ${metadata.policy}`, metadata.purpose, metadata.aircraft_model, where].filter(Boolean).join(" · ");
}

function notify(text, severe = false) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text, className: severe ? "severe" : "" });
}

const DATA = JSON.parse(byId("data").textContent);
