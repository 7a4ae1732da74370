// A journey from runway to runway: its scenery in the 3-D views, its profile, and the arrival.

const PHASES = JSON.parse(byId("phases").textContent);
const [GRASS, TARMAC, PAINT, EARTH, TOUCHDOWN_COLOUR] = ["#3f6b45", "#30363f", "#dfe6ee", "#39553f", "#ffd43b"];

/** A runway's own frame: `along` runs from its threshold, and `right` from its centre line, in metres. */
function runwayFrame(runway) {
  const start = planetPosition(runway.latitude, runway.longitude, runway.elevation);
  const chord = minus(planetPosition(runway.end_latitude, runway.end_longitude, runway.elevation), start);
  const [ahead, side] = [unit(chord), unit(cross(chord, start))];
  return {
    length: length(chord),
    place: ([along, right]) => times(unit(plus(plus(start, ahead, along), side, right)), RADIUS + runway.elevation),
    locate: (point) => [dot(minus(point, start), ahead), dot(minus(point, start), side)],
  };
}

/** The runway's grass, pavement and markings, as [fill, corners] in its own frame. */
function runwayShapes({ width }, metres) {
  const box = (from, to, left, right) => [[from, left], [to, left], [to, right], [from, right]];
  const dashes = series(Math.floor(metres / 60) - 2, (i) => box(75 + 60 * i, 105 + 60 * i, -0.5, 0.5));
  const stripes = [6, metres - 36].flatMap((along) =>
    series(8, (i) => box(along, along + 30, (width * (i - 3.75)) / 9, (width * (i - 3.25)) / 9)));
  return [
    [GRASS, box(-300, metres + 300, -width / 2 - 300, width / 2 + 300)],
    [TARMAC, box(-30, metres + 30, -width / 2, width / 2)],
    ...[...dashes, ...stripes].map((corners) => [PAINT, corners]),
  ];
}

/** The first contact, once it has happened by `time`. */
function touchdownAt(flight, time) {
  const read = (name) => flight.series(`touchdown_${name}`)[flight.stepAt(time)];
  const [along, right, sink] = ["along", "right", "sink_rate"].map(read);
  return Number.isFinite(along) && { along, right, sink };
}

const drawMarker = (pen, at, fill) => ring(pen, at, 4, "#0a0f17", fill);

function drawScenery(camera, flight, time, craft) {
  const [{ pen }, { route, runways }] = [camera, flight.planAt(time)];
  const raised = (key) => route.map((point) => planetPosition(point.latitude, point.longitude, point[key]));
  // The terrain is known only under the route, so from afar it stands there as a wall.
  if (camera.distance > 500) {
    const tops = raised("terrain");
    pen.beginPath();
    for (let i = 1; i < tops.length; i++) {
      const [first, ...rest] = camera.outline([tops[i - 1], tops[i], onGround(tops[i]), onGround(tops[i - 1])]);
      if (!first || camera.hides(tops[i])) continue;
      pen.moveTo(...first);
      for (const corner of rest) pen.lineTo(...corner);
    }
    pen.fillStyle = "#6b8f5ecc";
    pen.fill();
  }
  for (const runway of runways.filter(Boolean)) {
    const frame = runwayFrame(runway);
    const ends = [0, frame.length].map((along) => frame.place([along, 0]));
    if (ends.every((end) => camera.hides(end))) continue;
    for (const [fill, corners] of runwayShapes(runway, frame.length)) paint(pen, camera.outline(corners.map(frame.place)), fill);
    if (camera.distance > 5000) camera.line(ends, PAINT, 3);
  }
  pen.setLineDash([5, 4]);
  camera.line(raised("altitude"), TARGET_COLOUR, 1.2);
  pen.setLineDash([]);
  drawShadow(camera, craft, flight.reader(0, time));
  const touchdown = touchdownAt(flight, time);
  const spot = touchdown && runwayFrame(runways[1]).place([touchdown.along, touchdown.right]);
  if (spot && camera.depth(spot) > camera.near && !camera.hides(spot)) drawMarker(pen, camera.project(spot), TOUCHDOWN_COLOUR);
}

/** It shows how high an aircraft is above the runway. */
function drawShadow(camera, craft, read) {
  if (!(read("ground_height") < 150)) return;
  const flattened = ([forward, right]) =>
    times(unit(plus(plus(craft.position, craft.forward, forward), craft.right, right)), RADIUS + read("terrain"));
  for (const face of MODEL) paint(camera.pen, camera.outline(face.map(flattened)), "#151a21");
}

/** Altitude against the distance flown. What is still to be flown comes from the plan. */
function drawProfile(flight, time, style) {
  const { pen, width, height } = surface(byId("profile"));
  const [last, stride] = [flight.length - 1, Math.ceil(flight.length / 1500)];
  const at = (name, step) => flight.series(name)[step];
  const { route } = flight.plans.at(-1);
  const reached = route.at(-1).distance - at("distance_to_go", last);
  const ahead = PHASES[at("phase", last)] === "stopped" ? [] : route.filter((point) => point.distance > reached);
  const flown = (name, until = last) => [...series(Math.ceil(until / stride), (i) => i * stride), until].map((step) => [at("distance", step), at(name, step)]);
  const planned = (key) => ahead.map((point) => [at("distance", last) + point.distance - reached, point[key]]);
  const [terrain, plan] = [[...flown("terrain"), ...planned("terrain")], [...flown("goal_altitude"), ...planned("altitude")]];
  const far = Math.max(terrain.at(-1)[0], 1000);
  const top = 1.1 * Math.max(100, ...[...terrain, ...plan, ...flown("altitude")].map(([, metres]) => metres || 0));
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const on = ([distance, metres]) => [MARGIN.left + (distance / far) * (right - MARGIN.left), bottom - (metres / top) * (bottom - MARGIN.top)];

  for (let metres = 0; metres < top; metres += roundStep((top * 20) / Math.max(bottom, 20))) {
    stroke(pen, [on([0, metres]), on([far, metres])], "#222d3d");
    write(pen, `${fixed(metres)} m`, MARGIN.left - 4, on([0, metres])[1], { size: 10, fill: DIM, align: "right" });
  }
  for (let km = 0; km < far / 1000; km += Math.max(1, roundStep((0.06 * far) / Math.max(width, 60)))) {
    write(pen, `${fixed(km)} km`, Math.min(on([1000 * km, 0])[0], width - 20), bottom + 11, { size: 10, fill: DIM });
  }
  paint(pen, [[0, 0], ...terrain, [terrain.at(-1)[0], 0]].map(on), EARTH);
  pen.setLineDash([5, 4]);
  stroke(pen, plan.map(on), TARGET_COLOUR, 1.2);
  pen.setLineDash([]);
  const step = flight.stepAt(time);
  stroke(pen, flown("altitude").map(on), `${style}80`);
  stroke(pen, flown("altitude", step).map(on), style, 2);
  const contact = flight.series("touchdown_along").findIndex(Number.isFinite);
  if (contact >= 0) drawMarker(pen, on([at("distance", contact), at("altitude", contact)]), TOUCHDOWN_COLOUR);
  drawMarker(pen, on([at("distance", step), at("altitude", step)]), style);
  const phase = at("crashed", step) ? "crashed" : PHASES[at("phase", step)];
  byId("phase").value = at("ground_contact", step) && contact >= 0 && step >= contact ? phase : `${phase}, ${fixed(at("distance_to_go", step) / 1000, 1)} km to go`;
}

/** The arrival's runway from above, stretched across so that a metre off its centre line shows. */
function drawRunway(flight, time, style) {
  const { pen, width, height } = surface(byId("runway"));
  const runway = flight.planAt(time).runways[1];
  const frame = runwayFrame(runway);
  const [before, middle] = [0.15 * frame.length, (height - MARGIN.bottom) / 2];
  const on = ([along, right]) => [((along + before) / (1.22 * frame.length)) * width, middle + (right / runway.width) * 1.2 * middle];
  for (const [fill, corners] of runwayShapes(runway, frame.length).slice(1)) paint(pen, corners.map(on), fill);
  for (const along of [0, frame.length]) write(pen, `${fixed(along)} m`, on([along, 0])[0], height - 12, { size: 10, fill: DIM });
  const path = [];
  for (let step = flight.stepAt(time); step >= 0 && flight.series("distance_to_go")[step] < frame.length + before; step--) {
    path.push(on(frame.locate(flight.position(0, step))));
  }
  stroke(pen, path, style, 2);
  const touchdown = touchdownAt(flight, time);
  if (touchdown) drawMarker(pen, on([touchdown.along, touchdown.right]), TOUCHDOWN_COLOUR);
  if (path.length) drawMarker(pen, path[0], style);
  byId("touchdown").textContent = touchdown
    ? `Touched down at ${fixed(touchdown.along)} m, ${fixed(Math.abs(touchdown.right), 1)} m ${touchdown.right < 0 ? "left" : "right"}, `
      + `sinking ${fixed(touchdown.sink, 1)} m/s`
    : `${fixed(frame.length)} m by ${fixed(runway.width)} m. No touchdown yet`;
}

function drawJourney(flight, time, style) {
  drawProfile(flight, time, style);
  drawRunway(flight, time, style);
}
