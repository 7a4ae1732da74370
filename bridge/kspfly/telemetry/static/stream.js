// One world of one session, as its steps arrive. It stays as it was when the session has ended.

const MAX_STEPS = 100000; // held of one episode; then the older half is forgotten
const MAX_LAG = 2000; // ms; a stream that is further behind begins again, at the present
const RESULTS_KEPT = 5;

/** Each time, all the messages that have come, so that a slow page never queues them. */
async function* batches(url, signal) {
  try {
    const reader = (await fetch(url, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      const lines = (text + part.value).split("\n");
      text = lines.pop();
      if (lines.length) yield lines.map((line) => JSON.parse(line));
    }
  } catch {
    // It was closed, or the server is gone, which the next poll will say.
  }
}

class Stream {
  /** `changed` is called whenever there is more to show. */
  constructor(metadata, world, changed) {
    Object.assign(this, { metadata, world, changed, flight: null, results: [], ended: false, error: "" });
    this.steps = 0; // of the session, as far as they have arrived
    this.polls = []; // {at, steps}: how many the bridge had, and when
  }

  async open() {
    this.close();
    const abort = (this.abort = new AbortController());
    Object.assign(this, { opened: Date.now(), answered: false });
    for await (const messages of batches(`watch?${new URLSearchParams({ session: this.metadata.session, world: this.world })}`, abort.signal)) {
      const columns = await Promise.all(messages.map((message) => message.data && unpack(message)));
      if (abort.signal.aborted) return;
      messages.forEach((message, index) => this.take(message, columns[index]));
      this.answered = true;
      this.changed();
    }
    if (this.abort === abort) this.abort = null;
  }

  close() {
    this.abort?.abort();
    this.abort = null;
  }

  take(message, columns) {
    this.error = message.error ?? "";
    this.steps = Math.max(this.steps, message.session_steps ?? 0);
    if (message.ended) this.end();
    if (!columns) return;
    if (message.episode !== this.episode) Object.assign(this, { episode: message.episode, flight: new Flight(this.metadata), missed: 0 });
    const { flight } = this;
    if (flight.length) this.missed += Math.max(columns.get("step")[0][0] - flight.lastStep - 1, 0);
    flight.append(columns, message);
    if (flight.length > MAX_STEPS) flight.forget(MAX_STEPS / 2);
    const fresh = message.results.filter(({ episode }) => episode > (this.results.at(-1)?.episode ?? -1));
    this.results = [...this.results, ...fresh].slice(-RESULTS_KEPT);
    flight.result = this.results.find(({ episode }) => episode === this.episode) ?? null;
    this.heard = Date.now();
  }

  end() {
    this.ended ||= Date.now();
    if (this.flight) this.flight.result ??= { outcome: "stopped", seconds: this.flight.end };
  }

  /** Whether steps that the bridge had a while ago have still not arrived. */
  get isBehind() {
    return !this.ended && this.steps > 0 && this.polls.some(({ at, steps }) => steps > this.steps && Date.now() - at > MAX_LAG);
  }

  /** After each poll, with the number of steps that the bridge has. */
  keepUp(steps) {
    this.polls = [...this.polls.filter((poll) => poll.steps > this.steps).slice(0, 5), { at: Date.now(), steps }];
    const stuck = this.isBehind && this.answered && Date.now() - this.opened > 2 * MAX_LAG;
    if (!this.ended && (!this.abort || stuck)) this.open();
  }
}
