// The report's logs: their names and figures, and which of them flew the same flights.

const pilotOf = ({ metadata }) => metadata.policy || metadata.task;
const ofTask = (task) => DATA.filter((log) => log.metadata.task === task);
const hasReplay = (log, row) => row !== undefined && row.episode in log.replays;

for (const log of DATA) {
  const namesakes = ofTask(log.metadata.task).filter((other) => pilotOf(other) === pilotOf(log));
  log.name = pilotOf(log) + (namesakes.length > 1 ? ` (${namesakes.indexOf(log) + 1})` : "");
  // A flight's key is the same in every log that flew it: its seed, and how often that came before.
  const repeats = new Map();
  log.byKey = new Map(log.episodes.map((row) => {
    repeats.set(row.seed, (repeats.get(row.seed) ?? 0) + 1);
    row.key = [row.seed ?? `log ${DATA.indexOf(log)}`, repeats.get(row.seed)].join();
    return [row.key, row];
  }));
}

/** The logs to set beside `log`, itself among them: those of its task, aircraft and map that share a seed with it. */
function peersOf(log) {
  const stage = ({ metadata }) => JSON.stringify([metadata.agents, metadata.aircraft, metadata.board?.lines]);
  const sharesSeed = (other) => log.episodes.some((row) => other.byKey.has(row.key));
  return (log.peers ??= ofTask(log.metadata.task).filter((other) => other === log || (stage(other) === stage(log) && sharesSeed(other))));
}

/** The peers that are drawn together, which are no more than there are colours. */
function drawnWith(log) {
  const first = peersOf(log).slice(0, COLOURS.length);
  return first.includes(log) ? first : [...first.slice(0, -1), log];
}

async function flightOf(log, row) {
  const flight = new Flight(log.metadata);
  const replay = log.replays[row.episode];
  flight.append(await unpack(replay), replay);
  return Object.assign(flight, { result: row });
}

/** With three significant digits, as in the terminal. */
function formatted(value, unit) {
  if (!Number.isFinite(value)) return "–";
  if (unit === "share") return `${fixed(100 * value, 1)} %`;
  return fixed(value, Number.isInteger(value) ? 0 : clamp(2 - Math.floor(Math.log10(Math.abs(value))), 0, 6)) + suffix(unit);
}

/** The figures of an episode that the tables show, as {key, title, unit, combine}. */
function figuresOf(logs) {
  const figures = new Map([["return", { title: "Return" }]]);
  for (const { metadata, episodes } of logs) {
    const known = (key) => episodes.some((row) => Number.isFinite(row[key]));
    const scores = metadata.scores.filter(({ name }) => known(`score_${name}`));
    for (const { name, unit, combine } of scores) figures.set(`score_${name}`, { title: capital(spaced(name)), unit, combine });
    // The task's own scores leave out the start, and say more; these stand in where it has none.
    for (const name of Object.keys(metadata.targets).filter((target) => !scores.length && known(`rms_error_${target}`))) {
      figures.set(`rms_error_${name}`, { title: `${capital(spaced(name))} error, RMS`, unit: metadata.units[name] });
    }
  }
  return [...figures].map(([key, figure]) => ({ key, ...figure }));
}

function combined(rows, { key, combine }) {
  const values = rows.map((row) => row[key]).filter(Number.isFinite);
  if (!values.length) return NaN;
  if (combine === "min" || combine === "max") return values.reduce((a, b) => Math[combine](a, b));
  if (combine !== "sum" && values.length < rows.length) return NaN; // a mean of the rest would flatter
  return values.reduce((a, b) => a + b) / (combine === "sum" ? 1 : values.length);
}
