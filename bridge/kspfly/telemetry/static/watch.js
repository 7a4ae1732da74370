// The live page: picks a session, keeps its last frame when it ends, and says when the bridge is gone.

const NEWEST = "";
const LINGER = 4000; // ms for which a session that has ended stays, before a newer one takes its place; less if several wait
const STREAMS_KEPT = 8;

const cockpit = new Cockpit();
const { player } = cockpit;
let streams = []; // those watched, with the present one last
let sessions = []; // as the bridge last listed them, oldest first
let trouble = ""; // why the bridge cannot be heard
let newest; // the session that "newest" has come to

const idOf = ({ metadata }) => metadata.session;
const listed = (id) => sessions.find((one) => idOf(one) === id);

function status(stream) {
  if (trouble) return ["NO SIGNAL", "gone"];
  if (!stream) return ["WAITING", "idle"];
  if (stream.ended) return ["ENDED", "idle"];
  if (!player.following) return ["REPLAY", "idle"];
  if (stream.isBehind) return ["BEHIND", "idle"];
  return Date.now() - stream.heard < 3000 && listed(idOf(stream))?.steps ? ["LIVE", "live"] : ["IDLE", "idle"];
}

function remark(stream) {
  if (trouble) return trouble + (cockpit.flight ? " This is the last that was seen." : "");
  if (!stream) return "Nothing is flying yet. A session will appear here when it opens.";
  if (!stream.ended) return stream.error || (listed(idOf(stream))?.recording_problem ?? "");
  const flying = sessions.filter((one) => !one.ended && idOf(one) !== idOf(stream)).length;
  const next = byId("session").value === NEWEST ? " The next one will appear here." : "";
  return `The session has ended.${next}${flying ? ` Under "Session", ${flying} more ${flying > 1 ? "are" : "is"} still open.` : ""}`;
}

/** The outcomes that have left the screen: of this session's episodes, and of the sessions before it. */
function earlier(stream) {
  const episodes = stream.results.filter((result) => result !== cockpit.flight?.result)
    .map((result) => `episode ${result.episode}: ${headline(stream.metadata, result)}`);
  const before = streams.filter((one) => one !== stream && one.ended && one.flight)
    .map(({ metadata, flight }) => `${[metadata.task, metadata.policy].filter(Boolean).join(" by ")}: ${headline(metadata, flight.result)}`);
  return [...before, ...episodes].slice(-3).reverse();
}

function present() {
  const stream = streams.at(-1);
  if (stream?.flight && player.following) {
    if (cockpit.flight !== stream.flight) cockpit.load(stream.flight);
    const skipped = stream.missed ? ` · ${fixed(stream.missed)} steps were too fast to show` : "";
    byId("about").textContent = `${describe(stream.metadata)} · episode ${stream.episode}${skipped}`;
  }
  if (cockpit.flight) {
    player.move(player.following ? player.end : player.time, cockpit.dragging && !player.following);
    showResult(cockpit.flight);
  }
  const [text, className] = status(stream);
  if (byId("state").value !== text) Object.assign(byId("state"), { value: text, className });
  document.body.classList.toggle("stale", Boolean(trouble));
  byId("follow").hidden = player.following;
  notify(remark(stream), Boolean(trouble));
  const outcomes = stream ? earlier(stream) : [];
  Object.assign(byId("earlier"), { hidden: !outcomes.length, textContent: `Before this: ${outcomes.join("  |  ")}` });
}

/** "Newest" begins with what flies now. It then takes each later session in turn, but not during a replay. */
function followNewest() {
  const stream = streams.at(-1);
  const hasFlown = (one) => one.steps > 0;
  if (!newest) {
    newest = sessions.findLast((one) => hasFlown(one) && !one.ended) ?? sessions.findLast(hasFlown) ?? sessions.findLast((one) => !one.ended);
    return;
  }
  const later = sessions.filter((one) => one.metadata.started > newest.metadata.started && (hasFlown(one) || !(one.ended || stream.steps)));
  const isArriving = stream.abort && !stream.answered;
  if (!player.following || isArriving || Date.now() - stream.ended < LINGER / Math.max(later.length, 1)) return;
  newest = later.find(hasFlown) ?? later.at(-1) ?? newest;
}

function chooseStream() {
  const known = new Map([...streams, ...sessions].map((one) => [idOf(one), one]));
  const label = (one) => `${one.ended ? "ended · " : ""}${describe(one.metadata)} · ${idOf(one).slice(0, 6)}`;
  offer(byId("session"), [[NEWEST, "newest"], ...[...known].map(([id, one]) => [id, label(one)])]);
  if (byId("session").value === NEWEST) followNewest();
  const { metadata } = known.get(byId("session").value || (newest && idOf(newest))) ?? {};
  if (!metadata) return;
  offer(byId("world"), series(metadata.recorded_worlds, (world) => [String(world), `${world} of ${fixed(metadata.worlds)}`]));
  byId("world-picker").hidden = metadata.worlds < 2;
  const [id, world] = [metadata.session, byId("world").value];
  const stream = streams.find((one) => idOf(one) === id && one.world === world) ?? new Stream(metadata, world, present);
  if (stream !== streams.at(-1)) {
    streams.at(-1)?.close();
    streams = [...streams.filter((one) => one !== stream), stream].slice(-STREAMS_KEPT);
    player.following = true;
    cockpit.clear();
    byId("about").textContent = describe(metadata);
  }
  stream.metadata = metadata;
  if (listed(id)) stream.keepUp(listed(id).steps);
  else if (!stream.abort) stream.end();
}

async function refresh() {
  const answer = await fetch("sessions", { signal: AbortSignal.timeout(15000) }).then((response) => response.json()).catch(() => null);
  trouble = answer?.sessions ? "" : answer ? `The bridge is gone. Waiting for an answer from ${DATA.origin}.` : "The program that served this page has stopped.";
  if (!trouble) {
    ({ sessions } = answer);
    chooseStream();
  }
  present();
}

async function poll() {
  await refresh();
  setTimeout(poll, 1000);
}

function follow() {
  player.pause();
  player.following = true;
  refresh();
}

byId("span").value = "120";
byId("session").onchange = byId("world").onchange = byId("follow").onclick = follow;
for (const kind of ["click", "input", "keydown"]) addEventListener(kind, present); // any may leave the present
player.following = true;
poll();
