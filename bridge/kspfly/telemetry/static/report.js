// The report: tables of the logs and their episodes, and a replay of the chosen one.

const MAX_LISTED = 1000; // episodes in the table

const cockpit = new Cockpit(seek);
let [playing, loads] = [false, 0];

const chosenLog = () => DATA[byId("log").value];
const nameOf = (log) => {
  const { policy, task } = log.metadata;
  return `${DATA.length > 1 ? `${DATA.indexOf(log) + 1}. ` : ""}${policy || task}`;
};

function seek(time) {
  byId("slider").value = time;
  const [shown, { end }] = [Number(byId("slider").value), cockpit.flight];
  cockpit.show(shown > end - 1e-6 ? end : shown); // the slider rounds, and would miss the last step
}

function play(on) {
  playing = on && Symbol();
  byId("play").textContent = on ? "Pause" : "Play";
  if (on && cockpit.time >= cockpit.flight.end - 1e-6) seek(0);
  const run = playing;
  const advance = (before) => requestAnimationFrame((now) => {
    if (!run || playing !== run) return;
    seek(cockpit.time + (((now - (before ?? now)) / 1000) * byId("speed").value));
    if (cockpit.time < cockpit.flight.end - 1e-6) advance(now);
    else play(false);
  });
  advance();
}

/** The figures of an episode that the tables show, as [key, title, format, combine]. */
function figuresOf(logs) {
  const figures = new Map([["return", ["Return", (value) => fixed(value, 1)]]]);
  const plain = (unit) => (value) => {
    if (unit === "share") return `${fixed(100 * value, 1)} %`;
    const digits = Number.isInteger(value) ? 0 : clamp(2 - Math.floor(Math.log10(Math.abs(value))), 0, 4);
    return fixed(value, digits) + (!unit || unit === "1" ? "" : unit === "deg" || unit === "°" ? "°" : ` ${unit}`);
  };
  const spaced = (name) => name.replaceAll("_", " ").replace(/\brms\b/, "RMS");
  for (const { metadata, episodes } of logs) {
    const scores = metadata.scores.filter(({ name }) => episodes.some((row) => row[`score_${name}`] !== null));
    for (const { name, unit, combine } of scores) figures.set(`score_${name}`, [spaced(name), plain(unit), combine]);
    // The task's own scores leave out the start, and say more; these stand in where it has none.
    for (const name of scores.length ? [] : Object.keys(metadata.targets)) {
      figures.set(`rms_error_${name}`, [`${spaced(name)} error, RMS`, plain(metadata.units[name])]);
    }
  }
  return [...figures].map(([key, [title, format, combine = "mean"]]) =>
    [key, title, (value) => (Number.isFinite(value) ? format(value) : "–"), combine]);
}

function combined(values, how) {
  if (!values.length) return NaN;
  if (how === "min" || how === "max") return values.reduce((a, b) => Math[how](a, b));
  return values.reduce((a, b) => a + b) / (how === "sum" ? 1 : values.length);
}

function fillTable(id, titles, rows) {
  const head = element("tr", {}, ...titles.map((title) => element("th", {}, title)));
  const body = rows.map(({ cells, ...properties }) => element("tr", properties, ...cells.map((cell) => element("td", {}, cell))));
  byId(id).replaceChildren(element("thead", {}, head), element("tbody", {}, ...body));
}

function showSummary() {
  const figures = figuresOf(DATA);
  const rows = DATA.map((log, index) => {
    const flown = log.episodes.filter((row) => row.steps);
    const over = (key, how) => combined(flown.map((row) => row[key]).filter(Number.isFinite), how);
    const endings = [...new Set(flown.map((row) => row.ending))].map((ending) => `${fixed(flown.filter((row) => row.ending === ending).length)} ${ending}`);
    return {
      title: log.file,
      className: DATA.length > 1 ? (log === chosenLog() ? "chosen" : "choice") : "",
      onclick: () => chooseLog(index),
      cells: [
        element("span", {}, swatch(colourOfLog(log)), nameOf(log)),
        endings.join(", "),
        clock(over("seconds", "sum") || 0),
        ...figures.map(([key, , format, how]) => format(over(key, how))),
      ],
    };
  });
  fillTable("summary", ["Flown by", "Episodes", "Total time", ...figures.map(([, title]) => title)], rows);
}

function showEpisodes(log, chosen) {
  const figures = figuresOf([log]);
  const crowded = log.episodes.length > MAX_LISTED;
  const listed = crowded ? log.episodes.filter((row) => row.episode in log.replays) : log.episodes;
  const drawn = log.episodes.some((row) => row.aircraft);
  const rows = listed.map((row) => ({
    className: row === chosen ? "chosen" : row.episode in log.replays ? "choice" : "absent",
    onclick: () => row.episode in log.replays && chooseEpisode(row.episode).then(() => scrollTo(0, 0)),
    cells: [row.episode, row.ending, row.world, row.seed ?? "–", ...(drawn ? [row.aircraft] : []), clock(row.seconds), ...figures.map(([key, , format]) => format(row[key]))],
  }));
  fillTable("episodes", ["Episode", "Ending", "World", "Seed", ...(drawn ? ["Aircraft"] : []), "Time", ...figures.map(([, title]) => title)], rows);
  const { worlds, recorded_worlds: recorded } = log.metadata;
  const replays = Object.keys(log.replays).length;
  byId("episodes-note").textContent = [
    recorded < worlds && `The first ${recorded} of ${fixed(worlds)} worlds were recorded.`,
    replays < log.episodes.length && `${replays} of ${fixed(log.episodes.length)} can be replayed here; "kspfly report --episode N" shows any other.`,
  ].filter(Boolean).join(" ");
}

/** Each log takes one colour, and the further aircraft of the chosen log take those left over. */
const colourOfLog = (log) => colour(DATA.indexOf(log));

async function flightOf(log, row) {
  const flight = new Flight(log.metadata);
  const replay = log.replays[row.episode];
  flight.append(await unpack(replay), replay.plans);
  return flight;
}

/** The episode of another log to set beside `row`: from the same seed, or else with its number. */
function counterpart(log, row) {
  const replayed = log.episodes.filter((other) => other.episode in log.replays);
  return replayed.find((other) => row.seed !== null && other.seed === row.seed)
    ?? replayed.find((other) => other.episode === row.episode) ?? replayed[0];
}

async function chooseEpisode(number) {
  const [log, load] = [chosenLog(), ++loads];
  const row = log.episodes.find((one) => one.episode === number);
  byId("episode").value = number;
  showEpisodes(log, row);
  const others = [];
  for (const other of DATA.filter((one) => one !== log && Object.keys(one.replays).length).slice(0, COLOURS.length - 1)) {
    const twin = counterpart(other, row);
    others.push({ flight: await flightOf(other, twin), colour: colourOfLog(other), label: `${nameOf(other)}, episode ${twin.episode}` });
  }
  const flight = await flightOf(log, row);
  if (load !== loads) return;
  const { stride } = log.replays[number];
  notify([log.metadata.incomplete, stride > 1 && `This replay is thinned to one step in ${stride}; the log has them all.`].filter(Boolean).join(" "));
  cockpit.load(flight, (who) => (who ? colour(DATA.length - 1 + who) : colourOfLog(log)), others);
  Object.assign(byId("slider"), { min: flight.start, max: flight.end });
  play(false);
  seek(flight.start);
}

function chooseLog(index) {
  byId("log").value = index;
  const log = chosenLog();
  const replayed = log.episodes.filter((row) => row.episode in log.replays);
  byId("about").textContent = `${describe(log.metadata)} · ${log.metadata.started.slice(0, 16).replace("T", " ")} UTC`;
  byId("metadata").textContent = JSON.stringify({ file: log.file, ...log.metadata }, null, 2);
  byId("episode").replaceChildren(...replayed.map((row) => new Option(`${row.episode} · ${clock(row.seconds)} · ${row.ending}`, row.episode)));
  showSummary();
  if (replayed.length) return chooseEpisode(replayed[0].episode);
  loads++;
  play(false);
  cockpit.clear();
  showEpisodes(log);
  notify("This log holds no step.");
}

byId("log").append(...DATA.map((log, index) => new Option(nameOf(log), index)));
byId("log-picker").hidden = DATA.length < 2;
byId("log").onchange = () => chooseLog(byId("log").value);
byId("episode").onchange = () => chooseEpisode(Number(byId("episode").value));
byId("slider").oninput = () => seek(byId("slider").value);
byId("play").onclick = () => play(!playing);
chooseLog(0);
