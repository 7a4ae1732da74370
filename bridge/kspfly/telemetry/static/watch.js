// The live page: picks a session, follows its stream, and says when the bridge is gone.

const MAX_STEPS = 100000; // held of one episode; then the older half is forgotten
const NEWEST = "";

const cockpit = new Cockpit();
let watching = null; // {id, world, abort, over, episode, flight, missed, heard}

function setState(text, kind) {
  Object.assign(byId("state"), { value: text, className: kind });
  document.body.classList.toggle("stale", kind === "gone");
}

/** Replaces a picker's [value, text] options only if they changed, so that it can stay open. */
function offer(picker, options) {
  const [chosen, key] = [picker.value, JSON.stringify(options)];
  if (picker.dataset.key === key) return;
  picker.dataset.key = key;
  picker.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  if (options.some(([value]) => value === chosen)) picker.value = chosen;
}

async function* messages(url, signal) {
  const reader = (await fetch(url, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (text + part.value).split("\n");
    text = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function receive(watch, metadata, message) {
  const columns = await unpack(message);
  if (watch !== watching) return;
  const fresh = message.episode !== watch.episode;
  if (fresh) Object.assign(watch, { episode: message.episode, flight: new Flight(metadata), missed: 0 });
  const { flight } = watch;
  flight.append(columns, message.plans);
  if (flight.length > MAX_STEPS) flight.forget(MAX_STEPS / 2);
  if (fresh) cockpit.load(flight);
  Object.assign(watch, { heard: Date.now(), missed: watch.missed + message.missed });
  const skipped = watch.missed ? ` · ${fixed(watch.missed)} steps were too fast to show` : "";
  byId("about").textContent = `${describe(metadata)} · episode ${message.episode}${skipped}`;
  cockpit.show(flight.end);
}

async function streamWorld(metadata, world) {
  watching?.abort.abort();
  const watch = (watching = { id: metadata.session, world, abort: new AbortController() });
  cockpit.clear();
  byId("about").textContent = describe(metadata);
  try {
    for await (const message of messages(`watch?${new URLSearchParams({ session: watch.id, world })}`, watch.abort.signal)) {
      if (message.data) await receive(watch, metadata, message);
      watch.error = message.error;
    }
  } catch {
    // Another session was chosen, or the server is gone, which the next poll will say.
  }
  watch.over = true;
}

function choose(sessions) {
  const label = ({ metadata }) => `${describe(metadata)} · ${metadata.session.slice(0, 6)}`;
  offer(byId("session"), [[NEWEST, "newest"], ...sessions.map((one) => [one.metadata.session, label(one)])]);
  const chosen = sessions.find((one) => one.metadata.session === byId("session").value)
    ?? sessions.findLast((one) => one.steps) ?? sessions.at(-1);
  if (!chosen) {
    setState(cockpit.flight ? "ENDED" : "WAITING", "idle");
    return notify(cockpit.flight ? "The session has ended. The next one will appear here." : "Nothing is flying yet. A session will appear here when it opens.");
  }
  const { metadata, recording_problem: problem } = chosen;
  offer(byId("world"), series(metadata.recorded_worlds, (world) => [String(world), `${world} of ${fixed(metadata.worlds)}`]));
  byId("world-picker").hidden = metadata.worlds < 2;
  const world = byId("world").value;
  const refusal = watching?.id === metadata.session && watching.error;
  if (watching?.id !== metadata.session || watching.world !== world || watching.over) streamWorld(metadata, world);
  const idle = Date.now() - watching.heard > 3000 || !chosen.steps;
  setState(idle ? "IDLE" : "LIVE", idle ? "idle" : "live");
  notify(refusal || problem);
}

async function refresh() {
  const answer = await fetch("sessions", { signal: AbortSignal.timeout(15000) }).then((response) => response.json()).catch(() => null);
  if (answer?.sessions) return choose(answer.sessions);
  setState("NO SIGNAL", "gone");
  const last = cockpit.flight ? " This is the last that was seen." : "";
  notify(answer ? `The bridge is gone. Waiting for an answer from ${DATA.origin}.${last}` : `The program that served this page has stopped.${last}`, true);
}

async function poll() {
  await refresh();
  setTimeout(poll, 1000);
}

byId("span").value = "120";
byId("session").onchange = byId("world").onchange = refresh;
poll();
