// An episode's outcome and sides, and the list of its events.

const BURST = 3; // s; the same hit again within this time only adds to a count

/** Such as "Red won at 2:43". Of several aircraft one may have been lost long before the end. */
function headline({ aircraft, board }, { outcome, seconds }) {
  const time = seconds < 60 ? clock(seconds, 1) : clock(Math.floor(seconds + 0.05));
  return `${capital(outcome)} ${aircraft.length > 1 && !board ? "·" : "at"} ${time}`;
}

function showResult({ metadata, result }) {
  byId("outcome").value = result ? headline(metadata, result) : "";
  const sides = Object.entries(metadata.sides).map(([side, pilot]) => element("span", {}, swatch(SIDES[side][0]), `${capital(side)}: ${pilot}`));
  byId("sides").replaceChildren(...sides);
}

class EventList {
  /** `choose` is called with the event that is clicked. */
  constructor(choose) {
    this.choose = choose;
    this.list = byId("events");
    moveFocusWithArrows(this.list, (button, way) => (way < 0 ? button.previousElementSibling : button.nextElementSibling));
  }

  load(flight) {
    Object.assign(this, { flight, listed: 0, rows: [], bursts: new Map(), current: undefined });
    this.list.replaceChildren();
    this.catchUp();
  }

  catchUp() {
    for (const event of this.flight.events.slice(this.listed)) this.add(event);
    this.listed = this.flight.events.length;
    byId("story").hidden = !this.listed;
  }

  add(event) {
    const burst = this.bursts.get(event.text);
    if (burst && event.time - burst.until <= BURST) {
      Object.assign(burst, { until: event.time, count: burst.count + 1 });
      burst.tally.textContent = `×${burst.count}`;
      return;
    }
    const tally = element("small");
    const properties = { className: event.kind, tabIndex: this.rows.length ? -1 : 0, onclick: () => this.choose(event) };
    const button = element("button", properties, element("time", {}, clock(event.time, 1)), element("span", {}, event.text), tally);
    this.list.append(button);
    this.rows.push({ time: event.time, button });
    if (event.kind === "hit") this.bursts.set(event.text, { until: event.time, count: 1, tally });
  }

  /** Marks the latest event at `time`, which is also where Tab enters the list. */
  show(time) {
    this.catchUp();
    const latest = this.rows.findLast((row) => row.time <= time);
    const focused = this.rows.find((row) => row.button === document.activeElement && row.time === latest?.time);
    const current = focused ?? latest;
    if (current === this.current) return;
    Object.assign((this.current ?? this.rows[0]).button, { ariaCurrent: null, tabIndex: -1 });
    const { button } = current ?? this.rows[0];
    Object.assign(button, { ariaCurrent: current ? "true" : null, tabIndex: 0 });
    this.current = current;
    // Only the list scrolls, and only as far as it must.
    this.list.scrollTop = clamp(this.list.scrollTop, button.offsetTop + button.offsetHeight - this.list.clientHeight, button.offsetTop);
  }
}
